{% snapshot rider_history %}
{{ config(target_schema='history', unique_key='rider_id', strategy='check', check_cols=['country']) }}

select rider_id, email, country from {{ ref('stg_riders') }}
{% endsnapshot %}
