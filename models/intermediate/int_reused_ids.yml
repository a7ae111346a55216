models:
  - name: int_reused_ids
    description: >-
      One row per record whose id an earlier call already had, with an id for the call that the record belongs to.
      A later call with the same long id and the same answer is a replay from a cache. docs/input-records.md gives
      the rules.
    data_tests:
      - unique_key: {arguments: {columns: [logged_id, content_hash]}}

unit_tests:
  - name: records_share_a_call_only_where_they_can_be_the_same_call
    model: int_reused_ids
    given:
      - input: ref('stg_call_records')
        format: csv
        rows: |
          load_id,has_id,has_error,response_id,request_id,content_hash,started_at,source_file,user_id,prompt_tokens,completion_tokens,status_code
          1,true,false,chatcmpl-7,,a,2026-03-02 09:00:00,app,ann,10,1,200
          1,true,false,chatcmpl-7,,b,2026-03-02 09:00:01,proxy,,,,200
          1,true,false,chatcmpl-7,,c,2026-03-02 09:00:20,app,bob,20,2,200
          2,true,false,chatcmpl-7,,d,2026-03-02 09:00:21,proxy,,20,2,200
          1,true,false,chatcmpl-Estimated,,e,2026-03-02 09:00:00,app,ann,10,1,200
          1,true,false,chatcmpl-Estimated,,f,2026-03-02 09:00:02,proxy,key-1,12,2,200
          1,true,false,chatcmpl-OtherZone,,g,2026-03-02 09:00:00,app,ann,10,1,200
          1,true,false,chatcmpl-OtherZone,,h,2026-03-02 10:00:00,proxy,,10,2,200
          1,true,false,chatcmpl-Replayed,,i,2026-03-02 09:00:00,app,ann,10,1,200
          2,true,false,chatcmpl-Replayed,,j,2026-03-02 09:10:00,app,bob,10,1,200
          1,true,true,,retried,k,2026-03-02 09:00:00,app,ann,,,429
          2,true,false,,retried,l,2026-03-02 09:00:02,app,ann,10,1,200
    expect:
      rows:
        - {content_hash: c, call_id: "chatcmpl-7#c", is_replay: false}
        - {content_hash: d, call_id: "chatcmpl-7#c", is_replay: false}
        - {content_hash: j, call_id: "chatcmpl-Replayed#j", is_replay: true}
        - {content_hash: l, call_id: "retried#l", is_replay: false}
