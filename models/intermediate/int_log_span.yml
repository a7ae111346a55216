models:
  - name: int_log_span
    description: >-
      One row, with the time that the calls cover, or the events where there are no calls. It is the only place that
      judges whether a day is whole: metrics, experiments, alerts and the report all read it.
    columns:
      - {name: last_event_day, description: The last day with an event.}
      - {name: last_record_day, description: The last day with a call or an event.}
      - {name: first_complete_day, description: "The first day, or the next if the calls start unusually late on it."}
      - {name: last_complete_day, description: The last day whose end the log has reached. Metrics are complete up to it.}
      - name: last_elapsed_day
        description: The last day that is over and was not cut short. An experiment's days count up to it.
