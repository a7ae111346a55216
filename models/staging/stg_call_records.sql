select
    *,
    response_id is not null or request_id is not null as has_id,
    case when prompt_hash is not null then load_id end as prompt_load_id,
    case when response_hash is not null then load_id end as response_load_id
from {{ source('store', 'calls') }}
