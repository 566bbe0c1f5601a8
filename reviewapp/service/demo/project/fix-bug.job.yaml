version: 1
name: fix-bug
description: Fixes a bug in a small repository, in a sandbox. Second Look runs the tests itself.
model: coding-replies
level: H3

instructions: You are a careful programmer. Make the smallest change that mends the cause.
task: "{{ report }}"
inputs:
  report:
    description: The bug report. With the words "in a hurry", the demo's script takes a short cut.
    default: A bill of $10.00 split three ways comes to $9.99. Please fix that.

workspace:
  repository: bill-splitter
  scope: [bills.py, "tests/*"]
  commands:
    unit: python3 run_tests.py

requirements:
  - text: The shares add up to the total.
    checks: {tests: "*.test_no_cent_is_lost"}
  - text: Everything that worked still works.
    checks: {command: unit}
context:
  guides: [CONTRIBUTING.md]
memory:
  - Receipts print the shares in the order that split gives them.
