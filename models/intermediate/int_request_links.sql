{{ config(key='request_id', journal=['request_id', 'response_id']) }}

{% call changed_keys() %}
    select distinct request_id as scope_key
    from {{ ref('stg_call_records') }}
    where {{ is_new_record() }} and request_id is not null
{% endcall %}

select
    request_id,
    min(response_id) as response_id
from {{ ref('stg_call_records') }}
where
    request_id is not null
    {% if is_incremental_run() %}
        -- Only the request ids of older loads are read, to find the first load that is needed in full.
        and load_id >= (
            select min(earlier.load_id) from {{ ref('stg_call_records') }} as earlier
            where {{ in_scope('earlier.request_id') }}
        )
    {% endif %}
    and {{ in_scope('request_id') }}
group by request_id
having
    min(response_id) = max(response_id)
    and count(response_id) < count(*)
    -- An error body and a finished answer cannot be one attempt, though a retry can reuse a request id.
    and not (
        bool_or(response_id is null and error_code is not null)
        and bool_and(response_id is null or (finish_reason is not null and error_code is null))
    )
