models:
  - name: int_call_records
    description: "One row per call record, with the identity of the call that it belongs to."
