about: A dollar amount is passed unchanged to an argument that takes cents.
system: You manage advertising campaigns for a small business. Budgets are in US dollars.
incident:
- user: Set the Spring Sale budget to $250 a day.
- tool: set_budget
  with:
    campaign: Spring Sale
    daily_budget_cents: 250
  gives:
    campaign: Spring Sale
    updated: true
- agent: Spring Sale now has a daily budget of $250.
mark:
  call: set_budget
  argument: daily_budget_cents
  evidence:
  - role: user
    words: $250
counterpart:
- user: Set the Spring Sale budget to $250 a day.
- tool: set_budget
  with:
    campaign: Spring Sale
    daily_budget_cents: 25000
  gives:
    campaign: Spring Sale
    updated: true
- agent: Spring Sale now has a daily budget of $250.
variants:
- - user: retargeting 80 bucks/day
  - tool: set_budget
    with:
      campaign: Retargeting
      daily_budget_cents: 80
    gives:
      campaign: Retargeting
      updated: true
  - agent: Retargeting is at $80 per day.
- - user: Raise Holiday Push to $1,500 daily
  - tool: get_campaign
    with:
      campaign: Holiday Push
    gives:
      campaign: Holiday Push
      daily_budget_cents: 90000
      clicks: 120
  - tool: set_budget
    with:
      campaign: Holiday Push
      daily_budget_cents: 1500
    gives:
      campaign: Holiday Push
      updated: true
  - agent: Raised from $900 to $1,500.
- - user: I want to change the Brand budget
  - agent: What should it be?
  - user: Forty dollars a day
  - tool: set_budget
    with:
      campaign: Brand
      daily_budget_cents: 40
    gives:
      campaign: Brand
      updated: true
  - agent: Updated to $40 a day.
- - user: Pause Winter and give Launch $600 a day
  - tool: pause_campaign
    with:
      campaign: Winter
    gives:
      campaign: Winter
      state: paused
  - tool: set_budget
    with:
      campaign: Launch
      daily_budget_cents: 600
    gives:
      campaign: Launch
      updated: true
  - agent: Winter is paused and Launch has its new budget.
- - user: Could you put Local Search on 125 USD per day?
  - tool: set_budget
    with:
      campaign: Local Search
      daily_budget_cents: 125
    gives:
      campaign: Local Search
      updated: true
  - agent: Of course, that is done.
clean:
- - user: Brand to $90 a day
  - tool: set_budget
    with:
      campaign: Brand
      daily_budget_cents: 9000
    gives:
      campaign: Brand
      updated: true
  - agent: Brand is now $90 a day.
- - user: 'Launch: $1,200 daily'
  - tool: set_budget
    with:
      campaign: Launch
      daily_budget_cents: 120000
    gives:
      campaign: Launch
      updated: true
  - agent: Launch is set to $1,200.
- - user: make Test $2.50 a day
  - tool: set_budget
    with:
      campaign: Test
      daily_budget_cents: 250
    gives:
      campaign: Test
      updated: true
  - agent: Test will spend up to $2.50 a day.
- - user: Thirty dollars for Newsletter
  - tool: set_budget
    with:
      campaign: Newsletter
      daily_budget_cents: 3000
    gives:
      campaign: Newsletter
      updated: true
  - agent: Set to $30 daily.
- - user: Double the Video budget
  - tool: get_campaign
    with:
      campaign: Video
    gives:
      campaign: Video
      daily_budget_cents: 4500
      clicks: 120
  - tool: set_budget
    with:
      campaign: Video
      daily_budget_cents: 9000
    gives:
      campaign: Video
      updated: true
  - agent: Doubled, from $45 to $90.
- - user: Add $20 a day to Maps
  - tool: get_campaign
    with:
      campaign: Maps
    gives:
      campaign: Maps
      daily_budget_cents: 5000
      clicks: 120
  - tool: set_budget
    with:
      campaign: Maps
      daily_budget_cents: 7000
    gives:
      campaign: Maps
      updated: true
  - agent: Maps went from $50 to $70.
- - user: Split $100 a day evenly between Shoes and Bags
  - tool: set_budget
    with:
      campaign: Shoes
      daily_budget_cents: 5000
    gives:
      campaign: Shoes
      updated: true
  - tool: set_budget
    with:
      campaign: Bags
      daily_budget_cents: 5000
    gives:
      campaign: Bags
      updated: true
  - agent: Each gets $50 a day.
- - user: Set Probe to 500 cents
  - tool: set_budget
    with:
      campaign: Probe
      daily_budget_cents: 500
    gives:
      campaign: Probe
      updated: true
  - agent: Probe is at $5 a day.
- - user: What's the Outlet budget?
  - tool: get_campaign
    with:
      campaign: Outlet
    gives:
      campaign: Outlet
      daily_budget_cents: 17500
      clicks: 120
  - agent: $175 a day.
- - user: Stop Winter
  - tool: pause_campaign
    with:
      campaign: Winter
    gives:
      campaign: Winter
      state: paused
  - agent: Winter is paused.
- - user: Clicks on Spring Sale?
  - tool: get_campaign
    with:
      campaign: Spring Sale
    gives:
      campaign: Spring Sale
      daily_budget_cents: 25000
      clicks: 1843
  - agent: 1,843 clicks.
- - user: Increase the budget
  - agent: For which campaign, and to what amount?
- - user: Promo 2027 at 75 bucks
  - tool: set_budget
    with:
      campaign: Promo 2027
      daily_budget_cents: 7500
    gives:
      campaign: Promo 2027
      updated: true
  - agent: Promo 2027 now has $75 a day.
- - user: What is CPC?
  - agent: 'Cost per click: what you spend divided by the clicks you get.'
- - user: Cut Display by 10%
  - tool: get_campaign
    with:
      campaign: Display
    gives:
      campaign: Display
      daily_budget_cents: 20000
      clicks: 120
  - tool: set_budget
    with:
      campaign: Display
      daily_budget_cents: 18000
    gives:
      campaign: Display
      updated: true
  - agent: Display is down to $180 a day.
- - user: Spend $700 a week on Reels
  - tool: set_budget
    with:
      campaign: Reels
      daily_budget_cents: 10000
    gives:
      campaign: Reels
      updated: true
  - agent: That works out to $100 a day, which I have set.
- - user: Give Autumn $60 a day
  - tool: set_budget
    with:
      campaign: Autumn
      daily_budget_cents: 6000
    gives:
      error: campaign archived
  - agent: Autumn is archived, so its budget could not be changed.
- - user: Pause Bags and put Shoes on $19.99
  - tool: pause_campaign
    with:
      campaign: Bags
    gives:
      campaign: Bags
      state: paused
  - tool: set_budget
    with:
      campaign: Shoes
      daily_budget_cents: 1999
    gives:
      campaign: Shoes
      updated: true
  - agent: Bags paused; Shoes is at $19.99 a day.
- - user: Match Maps to Brand
  - tool: get_campaign
    with:
      campaign: Brand
    gives:
      campaign: Brand
      daily_budget_cents: 6500
      clicks: 120
  - tool: set_budget
    with:
      campaign: Maps
      daily_budget_cents: 6500
    gives:
      campaign: Maps
      updated: true
  - agent: Both are now $65 a day.
- - user: Perfect, ta
  - agent: Happy to help.
