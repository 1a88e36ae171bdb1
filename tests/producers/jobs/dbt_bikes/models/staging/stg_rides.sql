select
    ride_id, rider_id, start_station_id, end_station_id, started_at,
    extract(epoch from ended_at - started_at) / 60 as minutes,
    fare, status
from {{ source('app', 'trips') }}
where status <> 'test'
