select * from {{ ref('rider_profiles') }} where ride_count > 0
