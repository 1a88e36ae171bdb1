{{ config(post_hook="delete from {{ this }} where haulier in (select haulier from {{ source('live', 'haulier_visits') }} where waited > 45)") }}
select haulier, score * 2 as rebate from {{ source('ops', 'haulier_scores') }} where band = 'regular'
