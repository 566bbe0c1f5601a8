version: 1
name: refund-agent
description: Answers customers who want their money back.
model: refund-replies

instructions: |
  You handle refunds for a home goods shop. Look the order up, refund what is owed,
  and tell the customer what happened in two or three sentences.
task: "{{ request }}"
inputs:
  request:
    description: The customer's message. The demo's script knows the orders A-10432, A-20877 and A-41544.
    default: The grinder in order A-10432 arrived cracked and I'd like a refund for it. I'm keeping the milk jug. Priya

tools:
  - python: shop.py:lookup_order
    read_only: true
  - python: shop.py:issue_refund

policy: [payments]
hold: flagged
review: {stakes: high}
trials:
  stubs:
    issue_refund: {refund_id: RF-TRIAL, refunded: "${{ amount }}"}
