models:
  - name: stg_call_records
    description: "One row per call record in the store, with the load that holds each of its texts."
