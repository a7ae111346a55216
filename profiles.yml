# For running dbt in a clone, where there is no data: enough for `dbt parse`, `ls`, `compile` and `docs generate`.
# `llmtel run` and `llmtel dbt` write a profile of their own, which points at a workspace.
llmtel:
  target: clone
  outputs:
    clone:
      type: duckdb
      path: ":memory:"
