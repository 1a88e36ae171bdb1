{{ config(materialized='materialized_view') }}

select from_city as city, date_trunc('day', started_at) as day, sum(paid) as revenue
from {{ ref('ride_facts') }}
group by 1, 2
