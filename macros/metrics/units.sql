{#-
  The metric compiler, part four: a metric per unit of an experiment.

  A readout needs each unit's parts, not a value: a total's `sum`, a ratio's `numerator` and `denominator`, or a
  percentile's `values`. `known` counts the records that have a value, and `unknown` those that should have had one.
  `logged` is set where the logs show that they can tell at all.
-#}

{#-
  The metrics that can be summed per unit from a moment on, in batches that read the same rows. That leaves out
  those per clock second or minute, those of tables with no time, and ratios over things that units share, such
  as documents. The percentiles of one value share an entry.

  `y`, `n` and `logged` name the columns that hold a row's numerator, its denominator and whether it meets `known_if`.
-#}
{% macro unit_batches() %}
    {% set batches = {} %}
    {% for name, declared, table, is_built_in in metric_declarations() %}
        {% if 'per_unit' in declared %}
            {% set declared, table = declared.per_unit, metric_table(declared.per_unit.table) %}
        {% endif %}
        {% set metric = compile_metric(name, declared, table, is_built_in)[0] %}
        {% set is_shared = metric.is_denominator_distinct
            and not modules.re.search('(user|session|conversation|interaction|call)_id', metric.expressions[1]) %}
        {% if table.time_column and not (metric.per or metric.kind == 'per_second' or metric.zero_unless or is_shared) %}
            {#- A metric with no total, such as a component's time, is a family with a member per value of its dimension. #}
            {% set member = metric.split_by or (none if 'all' in metric.dimensions else metric.dimensions.values() | first) %}
            {% set batch = batches.setdefault(
                (table.name, metric.rows, member), {'table': table, 'rows': metric.rows, 'member': member, 'metrics': []}
            ) %}
            {% do batch.metrics.append(dict(
                metric,
                prefix=table.name ~ '__' ~ name ~ '__',
                form=metric.kind if metric.kind in ('ratio', 'quantile') else 'total',
                per_pair=declared.get('per_pair'),
                y='y_' ~ loop.index,
                n='n_' ~ loop.index,
                logged='logged_' ~ loop.index,
            )) %}
        {% endif %}
    {% endfor %}
    {{ return(batches.values() | list) }}
{% endmacro %}


{#- What one row adds to each of the metrics, as {column: expression}. -#}
{% macro row_columns(metrics) %}
    {% set columns = {} %}
    {% for metric in metrics %}
        {% do columns.update({metric.y: metric.numerator}) %}
        {% if metric.form == 'ratio' %}{% do columns.update({metric.n: metric.denominator}) %}{% endif %}
        {% if metric.known_if %}{% do columns.update({metric.logged: 'case when ' ~ metric.known_if ~ ' then 1 end'}) %}{% endif %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{#-
  The parts of the metrics in an A/B test, as {part: aggregate} over a unit's `row_columns`.
  A column of distinct values is summed by way of COLUMN_is_first, and `is_due` says that a row should have a value.
-#}
{% macro unit_parts(metrics) %}
    {% set parts = {} %}
    {% for metric in metrics %}
        {% set y, n = metric.y, metric.n %}
        {% set total = 'sum(' ~ y ~ ('_is_first)' if metric.is_numerator_distinct else ')') %}
        {% if metric.form == 'quantile' %}
            {% set own = {'values': known_values('case when day is not null then ' ~ y ~ ' end')} %}
        {% elif metric.form == 'ratio' %}
            {% set own = {'numerator': total, 'denominator': 'sum(' ~ n ~ ('_is_first)' if metric.is_denominator_distinct else ')')} %}
        {% elif metric.is_distinct or modules.re.search('(?i)\\bcase\\b|\\bif\\s*\\(|^1$', metric.expressions[0]) %}
            {#- The NULL of a `case` means that the row is not one to count, so nothing is unknown. #}
            {% set own = {'sum': total} %}
        {% else %}
            {% set own = {
                'sum': total,
                'known': 'count(case when is_due then ' ~ y ~ ' end)',
                'unknown': 'count(case when is_due and ' ~ y ~ ' is null then 1 end)',
            } %}
        {% endif %}
        {% do parts.update(named_parts(metric, own)) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}


{#- Gives each part its full name, TABLE__METRIC__PART, and adds `logged`. -#}
{% macro named_parts(metric, parts) %}
    {% set named = {metric.prefix ~ 'logged': 'max(' ~ metric.logged ~ ')'} if metric.known_if else {} %}
    {% for part, aggregate in parts.items() %}{% do named.update({metric.prefix ~ part: aggregate}) %}{% endfor %}
    {{ return(named) }}
{% endmacro %}
