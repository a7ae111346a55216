models:
  - name: int_pair_calls
    description: >-
      One row per shadow test, variant and call on either side of a pair: the shadow calls, and the live calls of the
      same interactions.
