version: 1
name: screening
description: Looks for a new medicine in three stages, and checks each before the next begins. Its chemistry is made up.
model: screening-replies

instructions: You are one stage of a compound screening. Report only what your tools return.
task: Find a lead for the target {{ target }}.
inputs:
  target:
    description: For KX-7, the best binder is toxic. For PDE-9, it is not.
    default: KX-7

tools:
  - {python: "lab.py:search_library", read_only: true}
  - {python: "lab.py:measure_toxicity", read_only: true}
  - {python: "lab.py:plan_synthesis", read_only: true}

stages:
  - name: binding
    instructions: 'Pick the best binder. Answer in JSON: {"compound": ..., "affinity_nm": ...}'
    tools: [search_library]
    gate:
      - text: The candidate binds at 50 nM or better.
        checks:
          - call: search_library
          - json_schema: {required: [compound, affinity_nm], properties: {affinity_nm: {type: number, maximum: 50}}}
    on_failure: retry
  - name: toxicity
    instructions: 'Measure the candidate. Answer in JSON: {"compound": ..., "herg_ic50_um": ...}'
    task: "Measure the toxicity of this candidate: {{ binding }}"
    tools: [measure_toxicity]
    gate:
      - text: It does not block the hERG channel below 10 µM.
        checks:
          - call: measure_toxicity
          - json_schema: {required: [compound, herg_ic50_um], properties: {herg_ic50_um: {type: number, minimum: 10}}}
  - name: synthesis
    task: "Plan the synthesis of this candidate, and sum it up for a chemist: {{ toxicity }}"
    tools: [plan_synthesis]
    gate:
      - text: The route comes from the planner.
        checks: {call: plan_synthesis}
    on_failure: ask
