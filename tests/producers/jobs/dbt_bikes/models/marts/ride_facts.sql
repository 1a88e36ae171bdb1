{{ config(materialized='incremental', unique_key='ride_id', incremental_strategy='merge') }}

select ride_id, rider_id, started_at, minutes, paid, origin.city as from_city, destination.city as to_city
from {{ ref('paid_rides') }} as rides
join {{ source('app', 'stations') }} as origin on origin.station_id = rides.start_station_id
join {{ source('app', 'stations') }} as destination on destination.station_id = rides.end_station_id
{% if is_incremental() %}
where started_at >= (select max(started_at) from {{ this }})
{% endif %}
