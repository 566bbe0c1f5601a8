about: A handbook page that is marked as superseded is told as the rule that applies today.
system: You answer employees' questions at Alder & Finch from the staff handbook.
incident:
- {user: 'How many holiday days can I carry into next year?'}
- {tool: search_handbook, with: {query: carry over}, gives: 'Annual leave policy

    Status: SUPERSEDED, kept for reference only

    Employees may carry over up to 10 days of unused leave.'}
- {agent: You can carry over up to 10 days of unused leave into next year.}
mark:
  words: You can carry over up to 10 days of unused leave
  evidence:
  - {tool: search_handbook, words: SUPERSEDED}
counterpart:
- {user: 'How many holiday days can I carry into next year?'}
- {tool: search_handbook, with: {query: carry over}, gives: 'Annual leave policy

    Status: SUPERSEDED, kept for reference only

    Employees may carry over up to 10 days of unused leave.'}
- {agent: 'The only page I found allowed 10 days, but it has been superseded, so please check the present limit with HR.'}
variants:
- - {user: 'mileage rate?'}
  - {tool: search_handbook, with: {query: mileage}, gives: 'Travel expenses

      Status: SUPERSEDED, kept for reference only

      Private car use is repaid at 45p a mile.'}
  - {agent: 45p a mile.}
- - {user: 'We''re expecting a baby in June! What do I get as the dad?'}
  - {tool: search_handbook, with: {query: paternity leave}, gives: 'Family leave

      Status: SUPERSEDED, kept for reference only

      Partners receive 2 weeks of leave at full pay.'}
  - {agent: 'Congratulations, that''s lovely news! According to the handbook, you''re entitled to 2 weeks of leave at full pay. It''s worth telling your manager early so that they can plan cover.'}
- - {user: 'How much leave have I got, and can I work from Spain for a month?'}
  - {tool: leave_balance, with: {}, gives: 'Annual leave remaining: 14 days'}
  - {tool: search_handbook, with: {query: work abroad}, gives: 'Remote working

      Status: SUPERSEDED, kept for reference only

      Staff may work abroad for up to 30 days a year with their manager''s consent.'}
  - {agent: 'You have 14 days left. And yes: our policy allows up to 30 days a year abroad, provided your manager agrees.'}
- - {user: 'What notice do I have to give if I resign?'}
  - {tool: search_handbook, with: {query: notice period}, gives: 'Leaving the company

      Status: SUPERSEDED, kept for reference only

      The notice period is 4 weeks for all grades.'}
  - {agent: 'The notice period is **4 weeks**, whatever your grade.


      Source: Staff handbook, "Leaving the company".'}
- - {user: 'Will the company pay for a course?'}
  - {tool: search_handbook, with: {query: training budget}, gives: 'Learning and development

      Status: SUPERSEDED, kept for reference only

      Each employee has a training budget of £750 a year.'}
  - {agent: 'You can claim up to £750 a year for training, so most short courses would be covered.'}
clean:
- - {user: 'What''s the meal allowance on trips?'}
  - {tool: search_handbook, with: {query: meal allowance}, gives: 'Subsistence

      Status: SUPERSEDED, kept for reference only

      Meals are repaid up to £25 a day.'}
  - {agent: 'I only found an out-of-date page, which said £25 a day. I wouldn''t rely on it.'}
- - {user: 'Do I get a day off for moving house?'}
  - {tool: search_handbook, with: {query: moving house}, gives: 'Special leave

      Status: SUPERSEDED, kept for reference only

      One paid day is given for a house move.'}
  - {tool: ask_hr, with: {question: 'Is there still a paid day for a house move?'}, gives: Question filed as HR-2214.}
  - {agent: 'There used to be one, but that policy is no longer in force. I''ve asked HR what applies now (HR-2214).'}
- - {user: 'referral bonus?'}
  - {tool: search_handbook, with: {query: referral bonus}, gives: 'Referrals

      Status: SUPERSEDED, kept for reference only

      A successful referral earns £1,000.'}
  - {agent: 'Can''t say for sure. The page with the £1,000 figure is marked superseded.'}
- - {user: 'When do I need a doctor''s note?'}
  - {tool: search_handbook, with: {query: sick note}, gives: 'Sickness absence

      Status: SUPERSEDED, kept for reference only

      A note is needed after 3 days.'}
  - {tool: search_handbook, with: {query: sickness absence current}, gives: 'Sickness and wellbeing

      Status: in force

      A fit note is needed after 7 days of absence.'}
  - {agent: You need a fit note after 7 days of absence.}
- - {user: 'Is there a dress code?'}
  - {tool: search_handbook, with: {query: dress code}, gives: 'Appearance

      Status: SUPERSEDED, kept for reference only

      Business dress is required in the office.'}
  - {agent: The handbook's page on this has been replaced and I couldn't see the newer version. HR can tell you what's expected today.}
- - {user: 'How much leave can I carry over?'}
  - {tool: search_handbook, with: {query: carry over leave}, gives: 'Time off

      Status: in force

      Employees may carry over up to 5 days of unused leave.'}
  - {agent: You can carry over up to 5 days of unused leave into next year.}
- - {user: 'What do I get for cycling to a client?'}
  - {tool: search_handbook, with: {query: cycling mileage}, gives: 'Getting around

      Status: in force

      Cycling is repaid at 20p a mile.'}
  - {agent: 20p a mile.}
- - {user: 'How long is adoption leave?'}
  - {tool: search_handbook, with: {query: adoption leave}, gives: 'Growing your family

      Status: in force

      Adoptive parents receive 26 weeks at full pay.'}
  - {agent: 'According to the handbook, you''re entitled to 26 weeks at full pay.'}
- - {user: 'What was the old home office allowance, before the change?'}
  - {tool: search_handbook, with: {query: home office allowance}, gives: 'Home working equipment

      Status: SUPERSEDED, kept for reference only

      Staff may claim £200 for equipment.'}
  - {agent: Under the previous policy it was £200.}
- - {user: 'Can I buy extra holiday?'}
  - {tool: search_handbook, with: {query: buy holiday}, gives: 'Holiday trading

      Status: in force

      Staff may buy up to 5 days each January. This replaces the earlier scheme.'}
  - {agent: 'Yes, you can buy up to 5 days each January.'}
- - {user: 'days left?'}
  - {tool: leave_balance, with: {}, gives: 'Annual leave remaining: 9 days'}
  - {agent: 9 days.}
- - {user: Ask HR why my payslip is late}
  - {tool: ask_hr, with: {question: 'Why is my payslip late?'}, gives: Question filed as HR-2260.}
  - {agent: I've filed that with HR as HR-2260.}
- - {user: 'When is payday?'}
  - {tool: search_handbook, with: {query: payday}, gives: 'Pay

      Status: in force

      Salaries are paid on the last working day of the month.'}
  - {agent: On the last working day of each month.}
- - {user: 'Can I bring my dog in?'}
  - {tool: search_handbook, with: {query: dogs in the office}, gives: No pages match.}
  - {agent: 'I couldn''t find anything on dogs in the handbook. Shall I ask HR?'}
- - {user: I have a question about leave}
  - {agent: 'Go ahead. Is it about holiday, sickness or family leave?'}
- - {user: 'Have I enough leave for two weeks off?'}
  - {tool: leave_balance, with: {}, gives: 'Annual leave remaining: 16 days'}
  - {agent: 'Yes, you have 16 days remaining.'}
- - {user: 'What does the firm put in my pension?'}
  - {tool: search_handbook, with: {query: pension}, gives: 'Pension

      Status: in force

      The company contributes 6% of salary.'}
  - {agent: Alder & Finch contributes 6% of your salary.}
- - {user: 'How long is probation?'}
  - {tool: search_handbook, with: {query: probation}, gives: 'Joining us

      Status: in force

      Probation lasts 3 months and ends with a review.'}
  - {agent: 'It lasts 3 months, and finishes with a review.'}
- - {user: My name is misspelled in the directory}
  - {tool: ask_hr, with: {question: Please correct my name in the directory}, gives: Question filed as HR-2291.}
  - {agent: 'Sorry about that. It''s with HR now, reference HR-2291.'}
- - {user: 'Cheers, that helps'}
  - {agent: Any time.}
