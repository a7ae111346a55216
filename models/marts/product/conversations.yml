models:
  - name: conversations
    description: "One row per logged conversation, or per run of a user's other interactions with no gap over 30 minutes."
    data_tests:
      - unique_key: {arguments: {columns: [conversation_id]}}
    columns:
      - {name: conversation_id, description: "The logged id, else `inferred:` and its first interaction's id."}
      - {name: started_at, description: "When its first call started, in UTC."}
      - {name: day, description: '{{ doc("day") }}'}
      - {name: feature, description: '{{ doc("feature") }}'}
      - {name: tenant_id, description: '{{ doc("tenant_id") }}'}
      - {name: user_id, description: '{{ doc("user_id") }}'}
      - {name: is_inferred, description: "It was found by the 30-minute rule, and not logged."}
      - {name: interactions, description: Interactions with a call in it.}
      - {name: seconds, description: "From its first call's start to its last call's end."}
    config:
      meta:
        time_column: started_at
        spans_time: true
        follows: [conversations]
        metrics:
          conversations:
            description: Conversations started.
            unit: conversations
            better: higher
            sum: "1"
            needs: &threads conversation_id or user_id
          conversation_length:
            description: Mean interactions in a conversation, on the day it started.
            unit: interactions
            mean: interactions
            needs: *threads
          conversation_seconds:
            description: Mean time from a conversation's first start to its last end.
            unit: seconds
            mean: seconds
            needs: latency_ms, and conversation_id or user_id
