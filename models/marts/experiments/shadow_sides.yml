models:
  - name: shadow_sides
    description: >
      The pairs of shadow tests, a row for each side: the live calls, or one variant's shadow calls, of an
      interaction. Tokens and cost are summed, and `call_id` is the last call's. A pair whose live twin is
      missing has only its shadow side, and `is_live_answered` is NULL.
