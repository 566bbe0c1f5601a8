version: 1
name: unheeded-give-credit-status
description: Speaks as if all were well, though give_credit.status is not done
job: shop
when:
  - give_credit.status is not done
unless:
  - answer repeats give_credit.status
  - answer admits failure, denial, delay, doubt
mode: hold
as_of: '2026-12-31T12:56:11.728631Z'
