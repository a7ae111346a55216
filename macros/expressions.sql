{#- The first value that is known, by `position`. -#}
{% macro first_known(value, position='position') -%}
    min_by({{ value }}, {{ position }}) filter (where {{ value }} is not null)
{%- endmacro %}


{#- A table with the column `n`, from 0 up to and including `last`. -#}
{% macro integers(last) -%}
    (select n from (values {% for n in range(last + 1) %}({{ n }}){{ ', ' if not loop.last }}{% endfor %}) as listed (n))
{%- endmacro %}


{#- A user's next call after a longer pause than this starts a new conversation. -#}
{% macro conversation_gap() -%}
    interval '30' minute
{%- endmacro %}
