select ride_id from {{ ref('ride_facts') }} where minutes < 0
