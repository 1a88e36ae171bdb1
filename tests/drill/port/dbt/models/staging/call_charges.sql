{{ config(materialized='ephemeral') }}
select call_id, sum(charge) as revenue, count(*) as lifts from {{ source('ops', 'box_charges') }} group by 1
