{{ config(key='request_id', journal=['request_id', 'response_id']) }}

{% call changed_keys() %}
    select request_id as scope_key from {{ ref('stg_call_records') }} where {{ is_new_record() }} and request_id is not null
    union
    {{ expired_keys('call', 'request_id') }}
    union
    select request_id from {{ journal('int_reused_ids') }} where request_id is not null
{% endcall %}

with records as (
    select
        records.request_id,
        records.error_code,
        records.finish_reason,
        coalesce(reused.call_id, records.response_id) as response_id
    from (
        select * from {{ ref('stg_call_records') }}
        where
            request_id is not null
            and {{ is_from_first_load_in_scope(ref('stg_call_records'), 'request_id') }}
            and {{ in_scope('request_id') }}
    ) as records
    left join {{ ref('int_reused_ids') }} as reused
        on records.response_id = reused.logged_id and records.content_hash = reused.content_hash
)

select
    request_id,
    min(response_id) as response_id
from records
group by request_id
having
    min(response_id) = max(response_id)
    and count(response_id) < count(*)
    -- An error body and a finished answer cannot be one attempt, though a retry can reuse a request id.
    and not (
        bool_or(response_id is null and error_code is not null)
        and bool_and(response_id is null or (finish_reason is not null and error_code is null))
    )
