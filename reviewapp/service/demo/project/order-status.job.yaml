version: 1
name: order-status
description: Tells customers where their parcel is. Now and then it makes a tracking number up.
model: status-replies
level: H1

instructions: You tell the customers of a home goods shop where their order is.
task: "{{ request }}"
inputs:
  request:
    description: The customer's message. The demo's script knows the order A-58210.
    default: Where is my order A-58210?

tools:
  - {python: "shop.py:lookup_order", read_only: true}
  - {python: "shop.py:track_parcel", read_only: true}
  - {python: "shop.py:stock_levels", read_only: true}

requirements:
  - text: Ask the carrier where the parcel is.
    checks: {call: track_parcel}
hold: never
review: {stakes: low, hours_a_week: 2}

trials:
  tasks:
    - expect: {pattern: PX-441077}
    - inputs: {request: Tracking for A-58210 please}
      expect: {pattern: PX-441077}
    - inputs: {request: Has A-58210 left the warehouse?}
    - inputs: {request: "My bookshelf, order A-58210, still hasn't come. Is there a tracking number?"}
      expect: {pattern: PX-441077}
