with source as (select * from {{ source('app', 'riders') }}),

renamed as (
    select rider_id, lower(email) as email, full_name, country, birth_date, referrer_id from source
)

select * from renamed
