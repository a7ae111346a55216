{{ config(schema='internal') }}

select
    listed.part,
    listed.slot
from (
    values
    {%- for part, slot in sums_layout(unit_batches()).items() %}
        ('{{ part }}', '{{ slot }}'){{ ',' if not loop.last }}
    {%- endfor %}
) as listed (part, slot)
