{{ config(schema='internal', tags=['facts'], key='load_id') }}

{#- A new record can change whether `[[exclude]]` leaves out the earlier records of its call or event. #}
{#- After an expiry every load is counted again, as any of them may have lost its copies of the expired records. #}
{% call changed_keys() %}
    select distinct load_id as scope_key from {{ source('store', 'files') }}
    where {{ is_new_record() }} or load_id >= (
        select min(load_id) from (
            select load_id from {{ journal('int_excluded_calls') }}
            union all
            select load_id from {{ journal('int_excluded_events') }}
        ) as changed
    )
    union
    select load_id from {{ this }} where {{ var('has_expired') }}
{% endcall %}

{% set is_new = 'load_id >= (select min(scope_key) from ' ~ scope_table() ~ ')' if is_incremental_run() else 'true' %}

select
    load_id,
    source_file,
    {{ local_day('started_at') }} as day,
    cast(hour({{ local_time('started_at') }}) as integer) as hour,
    feature,
    cast(null as string) as event,
    model,
    count(*) as records
from {{ ref('int_call_records') }}
where
    is_shadow is not true and not is_time_borrowed and {{ is_new }}
    and identity not in (select {{ identity_of('call_id') }} from {{ ref('int_excluded_calls') }})
group by 1, 2, 3, 4, 5, 7
union all
select
    logged.load_id,
    logged.source_file,
    {{ local_day('logged.occurred_at') }} as day,
    cast(hour({{ local_time('logged.occurred_at') }}) as integer) as hour,
    logged.feature,
    {{ event_type('logged') }} as event,
    cast(null as string) as model,
    count(*) as records
from {{ ref('stg_event_records') }} as logged
where
    not logged.is_time_borrowed and logged.event <> 'exposure' and {{ is_new }}
    and logged.identity not in (select {{ identity_of('event_id') }} from {{ ref('int_excluded_events') }})
group by 1, 2, 3, 4, 5, 6
