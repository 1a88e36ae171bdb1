{{ config(materialized='ephemeral') }}

select rides.*, payments.paid
from {{ ref('stg_rides') }} as rides
join (
    select ride_id, sum(amount) as paid from {{ source('app', 'payments') }} where method <> 'voucher' group by 1
) as payments using (ride_id)
