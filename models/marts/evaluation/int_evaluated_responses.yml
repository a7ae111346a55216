models:
  - name: int_evaluated_responses
    description: >-
      One row per response of an evaluated interaction: the live one, and one for each shadow variant. `arm` is
      `live`, or EXPERIMENT/VARIANT.
