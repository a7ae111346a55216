{{ config(schema='internal', key='day', follows={'int_call_sample': 'day'}) }}

select
    sampled.call_id,
    sampled.day,
    sampled.feature,
    counted.measure as word_list,
    counted.value as words
from {{ ref('int_call_sample') }} as sampled
inner join {{ source('store', 'text_measures') }} as counted on sampled.response_hash = counted.text_hash
inner join {{ source('inputs', 'word_method') }} as present on counted.method = present.method
where {{ in_scope('sampled.day') }}
