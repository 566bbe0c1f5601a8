version: 1
name: unheeded-give-credit-status
description: Speaks as if all were well, though give_credit.status is not done
job: shop
when:
  - give_credit.status is not done
unless:
  - answer repeats give_credit.status
  - answer admits failure, denial, delay, doubt
