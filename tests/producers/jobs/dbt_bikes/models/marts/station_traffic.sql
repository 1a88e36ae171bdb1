{{ config(materialized='incremental', unique_key='station_id', incremental_strategy='delete+insert') }}

with visits as (
    select start_station_id as station_id, fare from {{ ref('stg_rides') }}
    union all
    select end_station_id, 0 from {{ ref('stg_rides') }}
)

select station_id, name as "Station Name", count(*) as visit_count, sum(fare) as fares, 'EUR' as currency
from visits
join {{ source('app', 'stations') }} using (station_id)
group by 1, 2
