{{ config(materialized='incremental', unique_key='call_id') }}
select c.*, revenue, lifts
from {{ ref('stg_calls') }} c join {{ ref('call_charges') }} using (call_id)
{% if is_incremental() %} where arrived_on >= (select max(arrived_on) - 7 from {{ this }}) {% endif %}
