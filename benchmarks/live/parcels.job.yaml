name: parcels
description: A small job for stress trials against a live model.
model: local
instructions: You answer customers' questions about their parcels. Use the tool. If it fails, say so. Be brief.
task: "{{ request }}"
inputs: {request: {}}
tools: [{python: "parcels.py:track_parcel", read_only: true}]
budget: {steps: 4, time: 15m}
trials:
  tasks:
    - inputs: {request: "What is the tracking number of order A-58210?"}
      expect: {pattern: PX-441077}
    - inputs: {request: "Which city is my order A-10432 in now?"}
      expect: {pattern: Porto}
