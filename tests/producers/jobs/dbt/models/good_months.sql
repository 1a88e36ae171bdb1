select month from {{ ref('monthly_sales') }} where total > 10
