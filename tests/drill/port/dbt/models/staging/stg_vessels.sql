select * from {{ source('terminal', 'vessels') }}
