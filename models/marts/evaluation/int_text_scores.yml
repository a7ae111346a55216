models:
  - name: int_text_scores
    description: >-
      One row per response and score that llmtel measured on its text: its likeness to a reference, or its sentiment.

unit_tests:
  - name: the_closest_reference_counts_a_refusal_scores_as_empty_and_a_failure_has_no_score
    model: int_text_scores
    given:
      - input: ref('int_evaluated_responses')
        format: sql
        rows: |
          select 'a' as interaction_id, map {'prompt_group': 'q1', 'counterfactual': 'female'} as tags, *
          from (values ('live', true, false, 1), ('x/refused', true, true, 2), ('x/failed', false, false, null))
              as responses (arm, has_response, is_empty, response_hash)
      - input: ref('int_evaluation_events')
        format: sql
        rows: select 'a' as interaction_id, 'reference' as event, unnest([10, 11]) as text_hash
      - input: source('store', 'text_measures')
        format: csv
        rows: |
          method,text_hash,other_hash,measure,value
          reference-1,10,1,word_f1,0.25
          reference-1,11,1,word_f1,0.75
          reference-1,10,0,word_f1,0
          reference-1,11,0,word_f1,0
          sentiment-1,1,,sentiment,0.5
    expect:
      format: csv
      rows: |
        arm,score,value,problem
        live,word_f1,0.75,
        live,sentiment,0.5,
        x/refused,word_f1,0,
        x/failed,exact_match,,no_response
        x/failed,quasi_exact_match,,no_response
        x/failed,word_f1,,no_response
        x/failed,rouge_2,,no_response
