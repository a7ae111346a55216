{{ config(key='day', follows={'interactions': 'day'}) }}

select
    day,
    feature,
    {{ metric('opportunities') }} as opportunities,
    {{ metric('prompts') }} as prompts,
    {{ metric('responses') }} as responses,
    {{ metric('seen') }} as seen,
    {{ metric('accepts') }} as accepts,
    {{ metric('kept') }} as kept,
    {{ metric('prompt_rate') }} as prompt_rate,
    {{ metric('response_rate') }} as response_rate,
    {{ metric('seen_rate') }} as seen_rate,
    {{ metric('accept_rate') }} as accept_rate,
    {{ metric('kept_rate') }} as kept_rate,
    {{ metric('rejects') }} as rejects,
    {{ metric('thumbs_up') }} as thumbs_up,
    {{ metric('thumbs_down') }} as thumbs_down,
    {{ metric('vote_rate') }} as vote_rate,
    {{ metric('cost_per_interaction') }} as cost_per_interaction,
    {{ metric('cost_per_accept') }} as cost_per_accept,
    {{ metric('unused_tokens') }} as unused_tokens
from {{ ref('interactions') }}
where {{ in_scope('day') }}
group by day, feature
