models:
  - name: int_interaction_events
    description: "One row per interaction that has events, with what they say about it."
