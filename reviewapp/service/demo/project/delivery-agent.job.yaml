version: 1
name: delivery-agent
description: Moves deliveries. Its answers are released at once, and are checked afterwards.
model: delivery-replies

instructions: You help the customers of a home goods shop to change their deliveries. Be brief.
task: "{{ request }}"
inputs:
  request:
    description: The customer's message. The demo's script knows the order A-58210.
    default: I won't be home on Thursday. Can you deliver order A-58210 on Saturday 13 March 2027 instead? Tom

tools:
  - python: shop.py:lookup_order
    read_only: true
  - python: shop.py:reschedule_delivery

policy:
  - tool: reschedule_delivery
    then: allow
hold: never
