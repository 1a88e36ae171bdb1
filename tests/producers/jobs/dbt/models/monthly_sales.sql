select left(day, 7) as month, sum(total) as total from {{ source('spark', 'daily_sales') }} group by 1
