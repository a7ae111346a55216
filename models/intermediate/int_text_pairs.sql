{{ config(materialized='view', schema='store') }}

with pairs as (
    select
        previous_prompt_hash as text_hash,
        previous_prompt_load_id as load_id,
        prompt_hash as other_hash,
        prompt_load_id as other_load_id
    from {{ ref('int_turns') }}
    where
        previous_prompt_hash <> prompt_hash
        and {{ is_changed_day('int_turns') }}
    union all
    select
        response_hash as text_hash,
        response_load_id as load_id,
        kept_hash as other_hash,
        kept_load_id as other_load_id
    from {{ ref('int_interactions') }}
    where
        response_hash <> kept_hash
        and kept_chars > 0
        and {{ is_changed_day('int_interactions') }}
)

select pairs.*
from pairs
left join {{ source('store', 'edit_distances') }} as measured
    on pairs.text_hash = measured.text_hash and pairs.other_hash = measured.other_hash
where measured.text_hash is null
