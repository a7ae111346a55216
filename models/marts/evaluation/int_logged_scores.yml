models:
  - name: int_logged_scores
    description: >-
      One row per response and score that the team logged, averaged over its raters, and one for each rubric's total.
      A judge's verdicts have a row per run.

unit_tests:
  - name: raters_are_averaged_runs_share_their_weight_and_a_rubric_needs_every_item
    model: int_logged_scores
    given:
      - input: source('inputs', 'score_scales')
        rows:
          - {measure: claim_recall, score: claim_recall, low: 0, high: 1}
          - {measure: warm, score: tone.warm, low: 1, high: 5, rubric: tone}
          - {measure: clear, score: tone.clear, low: 1, high: 5, rubric: tone}
      - input: ref('int_evaluated_responses')
        format: sql
        rows: |
          select *, 'live' as arm, null as experiment, null as variant, null::map(string, string) as experiments
          from (values ('a'), ('b'), ('c')) as responses (interaction_id)
      - input: ref('int_evaluation_events')
        format: sql
        rows: |
          select *, 'e' as event_id, 'measure' as event, null::string as experiment, null::string as variant
          from (values
              ('a', 'claim_recall', 1, 'first'), ('a', 'claim_recall', 0, 'first'), ('a', 'claim_recall', 1, 'second'),
              ('a', 'warm', 5, null), ('a', 'warm', 3, null), ('a', 'clear', 2, null),
              ('b', 'warm', 4, null),
              ('c', 'warm', 9, null)
          ) as events (interaction_id, name, value, run)
    expect:
      format: csv
      rows: |
        interaction_id,score,run,value,weight,problem
        a,claim_recall,first,0.5,1,
        a,claim_recall,second,1,0.5,
        a,tone.warm,,4,1,
        a,tone.clear,,2,1,
        a,tone,,6,1,
        b,tone.warm,,4,1,
        b,tone,,4,1,incomplete_rubric
        c,tone.warm,,9,1,out_of_range
        c,tone,,9,1,out_of_range

  - name: a_score_goes_to_the_response_that_carries_its_variant
    model: int_logged_scores
    given:
      - input: source('inputs', 'score_scales')
        rows:
          - {measure: stars, score: measure.stars, low: 1, high: 5}
      - input: ref('int_evaluated_responses')
        format: sql
        rows: |
          select * from (values
              ('paired', 'live', null, null, map {'cheap': 'control'}),
              ('paired', 'cheap/mini', 'cheap', 'mini', map {'cheap': 'mini'}),
              ('alone', 'live', null, null, null)
          ) as responses (interaction_id, arm, experiment, variant, experiments)
      - input: ref('int_evaluation_events')
        format: sql
        rows: |
          select *, 'measure' as event, 'stars' as name, null::string as experiment, null as run
          from (values
              ('e1', 'paired', 'control', 1), ('e2', 'paired', 'mini', 2), ('e3', 'paired', 'misspelt', 3),
              ('e4', 'alone', 'control', 4)
          ) as events (event_id, interaction_id, variant, value)
    expect:
      rows:
        - {interaction_id: paired, arm: live, value: 1}
        - {interaction_id: paired, arm: cheap/mini, value: 2}
        - {interaction_id: paired, arm: unknown, value: 3}
        - {interaction_id: alone, arm: live, value: 4}
