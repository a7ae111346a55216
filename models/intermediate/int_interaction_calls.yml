models:
  - name: int_interaction_calls
    description: "One row per interaction that has live calls, with what they say about it."
