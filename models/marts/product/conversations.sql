{{ config(key='conversation_id', follows={'int_turns': 'conversation_id'}, journal=['day'], sorted_by='started_at') }}

select
    conversation_id,
    min(first_call_at) as started_at,
    {{ local_day('min(first_call_at)') }} as day,
    {{ first_known('feature', 'turn') }} as feature,
    {{ first_known('tenant_id', 'turn') }} as tenant_id,
    {{ first_known('user_id', 'turn') }} as user_id,
    bool_and(is_inferred) as is_inferred,
    count(*) as interactions,
    case
        when count(last_ended_at) > 0
            then {{ ms_between('min(first_call_at)', 'greatest(max(last_ended_at), max(last_call_at))') }} / 1000
    end as seconds,
    {{ first_known('model', 'turn') }} as model,
    {{ first_known('deployment', 'turn') }} as deployment,
    {{ first_known('region', 'turn') }} as region,
    {{ first_known('provider', 'turn') }} as provider,
    {{ first_known('tags', 'turn') }} as tags
from {{ ref('int_turns') }}
where {{ in_scope('conversation_id') }}
group by conversation_id
