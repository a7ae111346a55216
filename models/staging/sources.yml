sources:
  - name: store
    description: Views over the store's Parquet files. Their columns are in the package `llmtel.store`.
    tables:
      - {name: calls, description: "Call records, as read from the logs."}
      - {name: events, description: "Event records, as read from the logs."}
      - {name: tool_runs, description: "The spans in which tools ran, as read from the logs."}
      - {name: rejects, description: Records that could not be read.}
      - {name: files, description: What each load read from each file.}
      - {name: edit_distances, description: "Distances between pairs of texts, by their hashes."}
      - {name: pattern_matches, description: The responses that match an `unactionable` pattern.}
      - {name: text_measures, description: "Word counts, sentiment and reference scores of texts."}
      - {name: toxicity, description: Each scorer's score for each text.}

  - name: inputs
    description: Small tables that a run writes from the settings before it calls dbt.
    tables:
      - {name: accept_events, description: The events that count as an accept.}
      - {name: deployments, description: "The deployments that the settings name, and how each is billed."}
      - {name: error_causes, description: "The cause that each error code, error type or exception names."}
      - {name: finish_causes, description: The cause that each finish reason names.}
      - {name: experiments, description: The declared experiments.}
      - {name: metrics, description: "The compiled metrics, built in and the team's own."}
      - {name: patterns, description: The `unactionable` patterns.}
      - {name: prices, description: "Token rates by provider, model, deployment, tier, day and prompt size."}
      - {name: score_scales, description: "The measures that are scores, each with its range and rubric."}
      - {name: word_method, description: "One row, with the name under which the present word lists are counted."}

  - name: changes
    description: What is new in this run.
    tables:
      - {name: store, description: "One row, with the first load that the last good build has not seen."}
      - {name: expired, description: The ids of the records that `keep_days` has deleted since that build.}
