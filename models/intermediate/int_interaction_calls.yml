models:
  - name: int_interaction_calls
    description: "One row per interaction that has live calls, with its prompt, response, attempts, tokens and cost."

unit_tests:
  - name: the_first_call_gives_the_prompt_and_the_last_unfiltered_live_answer_the_response
    model: int_interaction_calls
    given:
      - input: ref('int_calls')
        format: csv
        rows: |
          call_id,interaction_id,started_at,is_shadow,outcome,is_429,is_answered,prompt_chars,response_chars
          a1,a,2026-03-02 10:00:01,false,rate_limited,true,false,11,
          a2,a,2026-03-02 10:00:02,false,ok,false,true,12,22
          a3,a,2026-03-02 10:00:03,false,truncated,false,true,13,23
          a4,a,2026-03-02 10:00:04,false,response_filtered,false,true,14,24
          a5,a,2026-03-02 10:00:05,true,ok,false,true,15,25
          b1,b,2026-03-02 10:00:01,false,refused,false,true,31,41
          b2,b,2026-03-02 10:00:02,false,rate_limited,true,false,32,
          alone,,2026-03-02 10:00:01,false,rate_limited,true,false,51,
    expect:
      rows:
        - {id: a, attempts: 4, prompt_chars: 11, response_call_id: a3, response_chars: 23, is_429_recovered: true}
        - {id: b, attempts: 2, prompt_chars: 31, response_call_id: b1, response_chars: null, is_429_recovered: false}
        - {id: alone, attempts: 1, prompt_chars: 51, response_call_id: null, response_chars: null, is_429_recovered: null}
