with recursive chain (rider_id, first_rider_id) as (
    select rider_id, rider_id from {{ ref('stg_riders') }} where referrer_id is null
    union all
    select referred.rider_id, chain.first_rider_id
    from {{ ref('stg_riders') }} as referred
    join chain on chain.rider_id = referred.referrer_id
)

select * from chain
