models:
  - name: interactions
    description: "One row per user prompt or trigger, with all its live calls and events. A flag is NULL while its feature logs no such event."
    data_tests:
      - unique_key: {arguments: {columns: [interaction_id]}}
    columns:
      - {name: interaction_id, description: "The logged id; for a call without one, its call_id."}
      - {name: started_at, description: "The time of its earliest record, in UTC."}
      - {name: day, description: '{{ doc("day") }}'}
      - {name: feature, description: '{{ doc("feature") }}'}
      - {name: tenant_id, description: '{{ doc("tenant_id") }}'}
      - {name: user_id, description: '{{ doc("user_id") }}'}
      - {name: session_id, description: '{{ doc("session_id") }}'}
      - {name: conversation_id, description: "The row of `conversations` that it is part of."}
      - {name: turn, description: "Its place in the conversation, from 1."}
      - {name: model, description: "The model of its response, else of its first call other than an embedding."}
      - {name: region, description: '{{ doc("region") }}'}
      - {name: experiments, description: '{{ doc("experiments") }}'}
      - {name: tags, description: '{{ doc("tags") }}'}
      - {name: first_call_at, description: "When its first call started, in UTC."}
      - {name: attempts, description: "Live calls, retries and chained calls included."}
      - {name: responses_429, description: Attempts that met a rate limit or an exhausted quota.}
      - {name: is_429_recovered, description: "A call was answered after the last 429. NULL without a 429, or without a logged interaction id to link retries."}
      - {name: response_call_id, description: "The call that gave its response. An embedding, a filtered answer or a step that only asks for tools gives none."}
      - {name: prompt_tokens, description: Input tokens over its calls.}
      - {name: completion_tokens, description: Output tokens over its calls.}
      - {name: cost_usd, description: The cost of those of its calls that have one.}
      - {name: are_opportunities_logged, description: "Its feature logs the event opportunity, so that prompt_rate means something."}
      - {name: has_prompt, description: "It has a call, or reached a later stage."}
      - {name: has_response, description: "It ended in an answer for the user, or reached a later stage."}
      - {name: is_seen, description: "Its response was shown. Where the feature logs accepts but not showing, every response is."}
      - {name: is_accepted, description: The user accepted the response.}
      - {name: is_checked, description: The product checked later what was left of it.}
      - {name: is_kept, description: The last such check found something left.}
      - {name: is_rejected, description: The user rejected it and never accepted it.}
      - {name: vote, description: "The last vote: thumbs_up, thumbs_down or none."}
      - {name: is_disclosed, description: The product told the user that the response came from AI.}
      - {name: prompt_chars, description: "The length of the user's prompt, in code points."}
      - {name: response_chars, description: "The length of its response's text."}
      - {name: kept_chars, description: The length of the text at the last check.}
      - {name: prompt_edit_distance, description: "The Levenshtein distance from the conversation's previous prompt."}
      - {name: kept_edit_distance, description: The Levenshtein distance from the response to the kept text.}
      - {name: is_distance_estimated, description: "A text was too long for an exact distance, so that one of the two is an upper bound."}
      - {name: writing_seconds, description: How long the user took to write the prompt.}
      - {name: generating_seconds, description: "From its first call's start to its response's end."}
      - {name: first_render_ms, description: From submitting the prompt to the first token on screen.}
      - {name: rendered_tokens_per_second, description: "Visible tokens after the first, per second on screen."}
      - {name: seconds_since_prompt, description: "Since the start of the conversation's previous interaction."}
      - {name: seconds_since_response, description: "Between the ends of the conversation's previous response and this one."}
      - {name: steps, description: "Live calls, less retries."}
      - {name: retries, description: Calls that follow one of their kind which got no answer. Embeddings are a kind of their own.}
      - {name: tool_calls, description: "Its live rows of `tool_calls`. NULL where the logs do not show the tool calls of all its calls."}
      - {name: is_loop, description: It called one tool with the same arguments three times or more.}
      - {name: are_arguments_logged, description: "The logs show all its tool calls with their arguments, so that loop_rate can count it."}
      - {name: duration_ms, description: From the start of its first call to the end of its last.}
      - {name: is_failed, description: "Its last call met an error, a 429 or the prompt filter. NULL where that call's `is_status_known` is false."}
      - {name: is_status_logged, description: "One of its calls has a status or an error, so that failed_interaction_rate means something."}
      - {name: total_tokens, description: Input and output tokens over those of its calls that report them.}
      - {name: deployment, description: "The deployment of its response, or else of its first call that names one."}
      - {name: provider, description: The same for the provider.}
    config:
      meta:
        time_column: started_at
        follows: [interactions]
        streams: [calls, unmatched]
        column_streams:
          are_opportunities_logged: [events.opportunity]
          is_seen: [seen]
          is_accepted: [accepts]
          is_rejected: [events.rejected, accepts]
          is_checked: [events.kept]
          is_kept: [events.kept]
          kept_chars: [events.kept]
          kept_edit_distance: [events.kept]
          vote: [votes]
          is_disclosed: [events.disclosure]
          writing_seconds: [events.prompt_submitted]
          first_render_ms: [events.prompt_submitted, events.first_token_rendered]
          rendered_tokens_per_second: [seen]
        metrics:
          opportunities:
            streams: [events.opportunity]
            description: Interactions of any kind, those that led to no call included.
            unit: interactions
            sum: "1"
            needs: calls, or events with interaction_id
          prompts:
            description: Interactions with a call.
            <<: &stage {unit: interactions, better: higher}
            sum: has_prompt
            needs: calls
          responses:
            description: Interactions that ended in an answer for the user.
            <<: *stage
            sum: has_response
            needs: calls
          seen:
            description: Interactions whose response was shown.
            <<: *stage
            sum: is_seen
            needs: &seen event first_token_rendered or response_shown, with interaction_id
          accepts:
            description: Interactions whose response was accepted.
            <<: *stage
            sum: is_accepted
            needs: &accepts event accepted, with interaction_id
          kept:
            description: Interactions of whose response something was left at the last check.
            <<: *stage
            sum: is_kept
            needs: &kept event kept, with interaction_id
          prompt_rate:
            description: Share of opportunities that led to a call. It is always 100% within a model or deployment, since only a call names one.
            <<: &rate {unit: fraction, better: higher}
            mean: case when are_opportunities_logged then has_prompt end
            needs: event opportunity, with interaction_id
          response_rate:
            description: Share of prompts that got a response, after any retries.
            <<: *rate
            numerator: has_response
            denominator: has_prompt
            needs: calls
          seen_rate:
            description: Share of responses that were shown.
            <<: *rate
            numerator: is_seen
            denominator: has_response
            needs: *seen
          accept_rate:
            description: Share of shown responses that were accepted.
            <<: *rate
            numerator: is_accepted
            denominator: is_seen
            needs: *accepts
          kept_rate:
            description: Share of checked accepts of which something was left.
            <<: *rate
            numerator: is_kept
            denominator: is_checked
            needs: *kept
          rejects:
            description: Interactions that were rejected and never accepted.
            unit: interactions
            better: lower
            sum: is_rejected
            needs: event rejected, with interaction_id
          thumbs_up:
            description: Interactions whose last vote was up. Read it beside vote_rate.
            <<: *stage
            sum: vote = 'thumbs_up'
            needs: &votes event thumbs_up or thumbs_down, with interaction_id
          thumbs_down:
            description: Interactions whose last vote was down. Read it beside vote_rate.
            unit: interactions
            better: lower
            sum: vote = 'thumbs_down'
            needs: *votes
          vote_rate:
            description: Share of responses that got a vote.
            unit: fraction
            numerator: has_response and vote <> 'none'
            denominator: case when vote is not null then has_response end
            needs: *votes
          disclosure_rate:
            description: Share of shown responses that were disclosed as coming from AI.
            <<: *rate
            numerator: case when is_disclosed is not null then is_seen and is_disclosed end
            denominator: is_seen
            needs: event disclosure, and events for what was shown, with interaction_id

          failed_interaction_rate:
            description: Share of interactions with a call whose last call failed.
            unit: fraction
            better: lower
            mean: is_failed
            known_if: is_status_logged
            needs: status_code, and failed attempts as well as answers
          steps_per_interaction:
            description: Mean calls of an interaction that has any, less retries.
            unit: calls
            mean: nullif(steps, 0)
            needs: calls, with interaction_id
          loop_rate:
            description: Share of interactions that called one tool with the same arguments three times or more.
            unit: fraction
            better: lower
            mean: case when are_arguments_logged then is_loop end
            needs: tool_calls with their arguments, and interaction_id
          looped_tokens:
            description: All the tokens of the interactions that looped.
            unit: tokens
            better: lower
            sum: case when is_loop or are_arguments_logged then total_tokens * cast(is_loop as integer) end
            known_if: (is_loop or are_arguments_logged) and total_tokens is not null
            needs: usage, tool_calls with their arguments, and interaction_id
          interaction_ms:
            description: From the start of an interaction's first call to the end of its last, tools and retries included.
            unit: ms
            better: lower
            percentiles_of: duration_ms
            needs: latency_ms

          cost_per_interaction:
            description: Mean cost of the interactions that have one, retries and chained calls included.
            unit: USD
            better: lower
            mean: cost_usd
            needs: usage and prices
          cost_per_accept:
            description: Cost of the interactions that have one, per accept among them.
            unit: USD
            better: lower
            numerator: cost_usd
            denominator: is_accepted
            needs: usage, prices and event accepted
          unused_tokens:
            description: Output tokens of responses that the events show nobody saw. Some are in wasted_tokens too, so the two do not add up.
            unit: tokens
            better: lower
            sum: case when is_seen is not null then coalesce(completion_tokens, 0) * cast(not is_seen as integer) end
            known_if: completion_tokens is not null
            needs: usage, and event first_token_rendered or response_shown

          first_render_ms:
            description: What the user waited from submitting to the first token on screen, retries and all.
            unit: ms
            better: lower
            percentiles_of: first_render_ms
            needs: events prompt_submitted and first_token_rendered, with interaction_id
          rendered_tokens_per_second:
            description: Visible tokens after the first, per second on screen.
            unit: tokens/s
            better: higher
            percentiles_of: rendered_tokens_per_second
            percentiles: [50]
            needs: usage, and events first_token_rendered and response_shown
          prompt_chars:
            description: Mean length of the user's prompt.
            unit: characters
            mean: prompt_chars
            needs: the request's body, or user_prompt
          response_chars:
            description: Mean length of the response's text.
            unit: characters
            mean: response_chars
            needs: the response's body, or response_text
          seconds_between_prompts:
            description: Mean gap between consecutive prompts in a conversation.
            unit: seconds
            mean: seconds_since_prompt
            needs: conversation_id or user_id
          seconds_between_responses:
            description: Mean gap between the ends of consecutive responses in a conversation.
            unit: seconds
            mean: seconds_since_response
            needs: latency_ms, and conversation_id or user_id
          prompt_writing_seconds:
            description: Mean time that users took to write a prompt.
            unit: seconds
            mean: writing_seconds
            needs: event prompt_submitted, with duration_ms and interaction_id
          response_generating_seconds:
            description: Mean time from an interaction's first call to the end of its response.
            unit: seconds
            better: lower
            mean: generating_seconds
            needs: latency_ms
          prompt_edit_distance:
            description: Mean edit distance between consecutive prompts in a conversation. Small ones suggest rephrasing.
            unit: characters
            mean: prompt_edit_distance
            needs: prompt text, and conversation_id or user_id
          kept_edit_distance:
            description: Mean edit distance between a response and what was kept of it.
            unit: characters
            better: lower
            mean: kept_edit_distance
            needs: response text, and event kept with text

unit_tests:
  - name: a_later_stage_implies_the_earlier_ones_and_an_unlogged_stage_is_null
    model: interactions
    overrides: {vars: {follow_up_accepts: true}}
    given:
      - input: ref('int_interactions')
        format: csv
        rows: |
          interaction_id,day,feature,attempts,response_call_id,has_seen,has_accept,has_kept,kept_chars
          only_checked,2026-03-02,draft,0,,false,false,true,
          emptied,2026-03-02,draft,1,a,true,true,true,0
          unseen,2026-03-02,draft,1,b,false,false,false,
          ignored,2026-03-02,chat,1,c,false,false,false,
          followed_up,2026-03-02,chat,1,d,false,false,false,
          retried,2026-03-02,chat,1,,false,false,false,
      - input: ref('int_turns')
        rows:
          - {interaction_id: followed_up, has_follow_up: true}
          - {interaction_id: retried, has_follow_up: true}
      - input: ref('int_feature_days')
        rows:
          - {day: 2026-03-02, feature: draft, logs_seen: true, logs_accept: true, logs_kept: true}
          - {day: 2026-03-02, feature: chat, logs_seen: false, logs_accept: true, logs_kept: false}
      - {input: "source('store', 'edit_distances')", rows: []}
      - {input: ref('int_silent_logs'), rows: []}
    expect:
      format: csv
      rows: |
        interaction_id,has_prompt,has_response,is_seen,is_accepted,is_kept
        only_checked,true,true,true,true,true
        emptied,true,true,true,true,false
        unseen,true,true,false,false,false
        ignored,true,true,true,false,
        followed_up,true,true,true,true,
        retried,true,false,false,false,
