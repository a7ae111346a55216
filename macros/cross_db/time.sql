{#- Times, in the dialects of DuckDB and Spark. Every timestamp is UTC, with no zone attached. -#}

{% macro local_time(at) -%}
    {%- if var('timezone') == 'UTC' -%}
        {{ at }}
    {%- elif target.type == 'spark' -%}
        convert_timezone('UTC', '{{ var('timezone') }}', {{ at }})
    {%- else -%}
        timezone('{{ var('timezone') }}', timezone('UTC', {{ at }}))
    {%- endif -%}
{%- endmacro %}


{% macro local_day(at) -%}
    cast({{ local_time(at) }} as date)
{%- endmacro %}


{% macro ms_between(earlier, later) -%}
    {%- if target.type == 'spark' -%}
        (timestampdiff(microsecond, {{ earlier }}, {{ later }}) / 1000)
    {%- else -%}
        ((epoch_us({{ later }}) - epoch_us({{ earlier }})) / 1000)
    {%- endif -%}
{%- endmacro %}


{#- DuckDB's cast rounds and Spark's cuts off, so Spark rounds first. -#}
{% macro add_ms(at, ms) -%}
    {%- if target.type == 'spark' -%}
        timestampadd(microsecond, cast(rint({{ ms }} * 1000) as bigint), {{ at }})
    {%- else -%}
        make_timestamp(epoch_us({{ at }}) + cast({{ ms }} * 1000 as bigint))
    {%- endif -%}
{%- endmacro %}


{% macro days_between(earlier, later) -%}
    {%- if target.type == 'spark' -%}
        datediff({{ later }}, {{ earlier }})
    {%- else -%}
        cast({{ later }} - {{ earlier }} as integer)
    {%- endif -%}
{%- endmacro %}
