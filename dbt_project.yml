name: llmtel
profile: llmtel
config-version: 2
require-dbt-version: ">=1.11.0,<1.12.0"

model-paths: [models]
macro-paths: [macros]

flags:
  send_anonymous_usage_stats: false

vars:
  # The models whose YAML declares metrics, in the order of the manual.
  metric_tables:
    - calls
    - spend_daily
    - interactions
    - tool_calls
    - events
    - conversations
    - user_days
    - document_events
    - response_scores
    - toxicity_prompts
    - toxicity_scores
    - active_users_daily
    - first_sessions
    - user_activity

  # The columns of `calls` that a team can add as dimensions, or join its tables on.
  log_columns: [
    feature, model, deployment, region, provider, tenant_id, user_id, session_id, conversation_id, requested_model, api,
    service_tier, is_batch, is_stream, outcome, status_code, error_code, error_source, finish_reason, price_source,
  ]

  # `metrics_daily` names this many values of a dimension in each month, and counts the others together.
  most_segments: 100

  # The defaults of llmtel.toml. A workspace's own settings replace them.
  timezone: UTC
  follow_up_accepts: false
  sample_per_day: 500
  toxicity_budget: 50000
  toxicity_seed: 0
  team_metrics: {}
  exclude: {calls: [], events: []}
  team_tables: {}
  segment_dimensions: [feature, tenant_id, region, provider, deployment, model, tool]
  metric_dimensions: [feature, model, deployment, region, provider]

  # True in a night that continues the last good build. Otherwise every model is built in full.
  incremental: false
  # True in such a night if `keep_days` has deleted records since.
  has_expired: false

models:
  llmtel:
    # The schema `store` reads the store's Parquet files, so it is dropped before publishing.
    staging:
      +schema: store
      +materialized: view
    intermediate:
      +schema: internal
      +materialized: by_key
    marts:
      +materialized: by_key
      +persist_docs: {relation: true, columns: true}
