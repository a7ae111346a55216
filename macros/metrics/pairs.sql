{#-
  The metric compiler, part five: a metric per side of a shadow pair. It starts from the batches of units.sql, and
  gives the same parts, except that `known` counts pairs.
-#}

{#-
  Those of a batch's metrics that a response has by itself, with no user to react to it. `columns` are its table's,
  and `summed` those that a side has summed over all its calls. `needs_answers` marks the metrics that compare
  only where both sides answered.
-#}
{% macro pair_metrics(batch, columns, summed) %}
    {% set table, paired = batch.table.name, [] %}
    {% for metric in batch.metrics if not metric.is_distinct %}
        {% set text = metric.expressions | join(' ') | lower %}
        {% set reads = modules.re.findall('\\w+', text) | select('in', columns) | list %}
        {% if table == 'interactions' %}
            {% if reads and not reads | reject('in', summed + ['response_chars']) | list %}
                {% do paired.append(dict(metric, needs_answers=true)) %}
            {% endif %}
        {% elif table == 'calls' %}
            {% set changes = {'needs_answers': modules.re.search('_(tokens|usd|ms|chars)\\b', reads | join(' ')) is not none} %}
            {% if metric.per_pair %}
                {% do changes.update(numerator='cast(' ~ metric.per_pair ~ ' as double)') %}
            {% elif modules.re.search('_ms\\b', text) %}
                {#- A side's timings are its last call's, so the tokens that they are set against must be too. #}
                {% for side in ('numerator', 'denominator') if metric[side] %}
                    {% do changes.update({side: modules.re.sub('\\b(' ~ summed | join('|') ~ ')\\b', 'last_\\1', metric[side])}) %}
                {% endfor %}
            {% endif %}
            {% do paired.append(dict(metric, **changes)) %}
        {% elif table == 'events' or not ['interaction_id', 'is_shadow', 'experiments', 'feature'] | reject('in', columns) | list %}
            {% do paired.append(dict(metric, needs_answers='call_id' in columns)) %}
        {% endif %}
    {% endfor %}
    {{ return(paired) }}
{% endmacro %}


{#- What one side of a shadow pair adds to each of the metrics, as {column: aggregate} over the side's rows. -#}
{% macro side_columns(metrics) %}
    {% set columns = {} %}
    {% for metric in metrics %}
        {% for column, value in row_columns([metric]).items() %}
            {% set aggregate = 'max' if column == metric.logged else 'avg' if metric.form == 'quantile' else 'sum' %}
            {% do columns.update({column: aggregate ~ '(' ~ value ~ ')'}) %}
        {% endfor %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{#- The parts of the metrics in a shadow test, as {part: aggregate} over the sides for which COLUMN_is_used. -#}
{% macro pair_parts(metrics) %}
    {% set parts = {} %}
    {% for metric in metrics %}
        {% set if_used = 'case when ' ~ metric.y ~ '_is_used then ' %}
        {% set y, n = if_used ~ metric.y ~ ' end', if_used ~ metric.n ~ ' end' %}
        {#- Where only one arm has a call's value, such as a cost, this gives 0 and not NULL, so the readout can say why. #}
        {% set if_alone = ' when ' ~ metric.y ~ ' is not null then 0' if metric.table in ('calls', 'interactions') else '' %}
        {% set known = 'sum(' ~ if_used ~ '1' ~ if_alone ~ ' end)' %}
        {% do parts.update(named_parts(metric, {
            'quantile': {'values': known_values(y)},
            'ratio': {'numerator': 'sum(' ~ y ~ ')', 'denominator': 'sum(' ~ n ~ ')', 'known': known},
            'total': {'sum': 'sum(' ~ y ~ ')', 'known': known},
        }[metric.form])) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}
