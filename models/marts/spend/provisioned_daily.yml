models:
  - name: provisioned_daily
    description: "One row per provisioned deployment and day: its hours, against what its traffic would have cost by the token."
    data_tests:
      - unique_key: {arguments: {columns: [day, deployment]}}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: deployment, description: As the settings name it.}
      - {name: units, description: The units held on that day.}
      - {name: hours, description: "24, but for the days on which the clocks change."}
      - {name: spend_usd, description: What the hours cost. NULL if the settings give no units and rate.}
      - {name: calls, description: The calls that it served.}
      - {name: total_tokens, description: Their tokens.}
      - {name: token_cost_usd, description: "What they would have cost by the token, after adjustments."}
      - {name: unpriced_calls, description: "The calls that are missing from token_cost_usd, for want of usage or a price."}
      - {name: spilled_calls, description: "The calls that it passed on to another deployment, as their headers show. NULL if none of that day's calls has those headers."}
      - {name: spilled_tokens, description: Their tokens.}
      - {name: spilled_usd, description: "What they cost there, on top of the hours."}
      - {name: is_complete, description: '{{ doc("is_complete") }}'}

unit_tests:
  - name: spilled_calls_count_for_the_deployment_that_passed_them_on
    model: provisioned_daily
    given:
      - input: ref('int_spend')
        format: csv
        rows: |
          day,kind,billed_as,spilled_from,spend_usd,calls,calls_with_cost,token_cost_usd,is_before_log
          2026-03-02,provisioned,ptu,,24,5,4,7,false
          2026-03-02,tokens,paygo,ptu,3,2,2,3,false
          2026-03-02,tokens,paygo,,50,9,9,50,false
          2026-03-03,idle,ptu,,24,0,0,,false
          2026-03-04,provisioned,ptu,,24,5,5,7,false
          2026-03-05,provisioned,ptu,,24,5,5,7,false
      - input: ref('int_calls')
        format: csv
        rows: |
          day,deployment,price_source,shows_spillover
          2026-03-04,PTU,provisioned,true
          2026-03-05,ptu,provisioned,
          2026-03-05,other,provisioned,true
      - input: ref('int_provisioned_days')
        rows: [{day: 2026-03-02, billed_as: ptu, spend_usd: 24}, {day: 2026-03-03, billed_as: ptu, spend_usd: 24}]
      - {input: ref('int_incomplete_days'), rows: []}
    expect:
      format: csv
      rows: |
        day,spend_usd,token_cost_usd,unpriced_calls,spilled_calls,spilled_usd
        2026-03-02,24,7,1,2,3
        2026-03-03,24,0,0,0,0
        2026-03-04,,7,0,0,0
        2026-03-05,,7,0,,
