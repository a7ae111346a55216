{#-
  The metric compiler, part two: what one row adds to a metric. Every grouping starts from these two expressions,
  so a day, a week, an experiment's unit and a shadow pair all agree on which rows count.
-#}
{% macro metric_sides(declared, form, is_built_in) %}
    {% set above = parse_side(declared[form], form == 'distinct', is_built_in) %}
    {% set below = parse_side('1' if form == 'mean' else declared.get('denominator', ''), false, is_built_in) %}
    {% set known_if = declared.get('known_if') %}

    {#- Built-in metrics spell out what they do with unknown values. A team's get the same care without asking. #}
    {% if not is_built_in and above.is_distinct and above.sql.isidentifier() %}
        {% set known_if = above.sql ~ ' is not null' %}
    {% endif %}
    {% if not is_built_in and below.is_distinct and below.sql.isidentifier() %}
        {#- In "tokens per user", the tokens of rows with no user must not be shared out among the known users. #}
        {% do above.update(sql='case when ' ~ below.sql ~ ' is not null then (' ~ above.sql ~ ') end') %}
    {% endif %}

    {% set definition = side_definition(above) %}
    {% if form in ('percentiles_of', 'peak_of') %}
        {% set ranked = definition ~ ' per ' ~ declared.per if declared.get('per') else above.sql %}
        {% set definition = 'max(' ~ ranked ~ ')' if form == 'peak_of' else ranked %}
    {% elif form == 'per_second' %}
        {% set definition = definition ~ ' / seconds' %}
    {% elif below.sql == '1' %}
        {% set definition = 'avg(' ~ above.sql ~ ')' %}
    {% elif below.sql %}
        {% set definition = definition ~ ' / ' ~ side_definition(below) %}
    {% endif %}

    {#- Cost and tokens are unknown for some calls, so a readout checks that both arms lack them equally often.
        A coverage metric only asks whether they are known, and needs no such check. #}
    {% set read = modules.re.findall('_(usd|tokens)\\b(?! is (?:not )?null)', definition) %}
    {% set rests_on = 'cost_usd' if 'usd' in read else 'total_tokens' if read else none %}

    {{ return({
        'numerator': row_value(above, below),
        'denominator': row_value(below, above) if below.sql else none,
        'is_numerator_distinct': above.is_distinct,
        'is_denominator_distinct': below.is_distinct,
        'is_distinct': above.is_distinct or below.is_distinct,
        'known_if': known_if,
        'rests_on': rests_on if below.sql else none,
        'expressions': [above.sql, below.sql],
        'definition': definition,
    }) }}
{% endmacro %}


{#- One side of a declaration, without the word `distinct` that may start it. -#}
{% macro parse_side(text, is_distinct, is_built_in) %}
    {% set prefix = modules.re.match('(?i)\\s*distinct\\s+', text) %}
    {% set sql = text[prefix.end() if prefix else 0:].strip() %}
    {% if not (is_built_in or is_distinct or prefix) and '/' in sql %}
        {#- Dividing by zero gives infinity or NaN, and one such row would become the whole day's value. #}
        {% set sql = 'case when abs(cast((' ~ sql ~ ') as double)) < 1e300 then (' ~ sql ~ ') end' %}
    {% endif %}
    {{ return({'sql': sql, 'is_distinct': is_distinct or prefix is not none}) }}
{% endmacro %}


{% macro side_definition(side) -%}
    {{ 'count(distinct ' if side.is_distinct else 'sum(' }}{{ side.sql }})
{%- endmacro %}


{#- In a ratio of two sums, a row that is unknown on one side is left out of both. -#}
{% macro row_value(side, other) -%}
    {%- set sql = side.sql if side.sql.isidentifier() or side.sql == '1' else '(' ~ side.sql ~ ')' -%}
    {%- if side.is_distinct -%}
        {{ sql }}
    {%- elif other.is_distinct or other.sql in ('', '1') -%}
        cast({{ sql }} as double)
    {%- else -%}
        case when ({{ other.sql }}) is not null then cast({{ sql }} as double) end
    {%- endif -%}
{%- endmacro %}
