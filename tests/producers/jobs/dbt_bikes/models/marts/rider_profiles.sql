{{ config(alias='riders', tags=['pii']) }}

-- The CTE has the name of a real table, and the model's alias has the name of another.
with rides as (
    select rider_id, count(ride_id) as ride_count, sum(paid) as spent from {{ ref('ride_facts') }} group by rider_id
)

select
    people.rider_id,
    md5(email) as email_hash,
    people.country,
    ride_count,
    spent * (1 + vat_rate) as gross_spent,
    case when birth_date < date '1990-01-01' then 'senior' else 'junior' end as age_band,
    rank() over (partition by people.country order by spent desc) as country_rank
from {{ ref('stg_riders') }} as people
left join rides on rides.rider_id = people.rider_id
left join {{ ref('vat_rates') }} as rates on rates.country = people.country
where not exists (select 1 from {{ source('app', 'blocklist') }} as blocked where blocked.email = people.email)
