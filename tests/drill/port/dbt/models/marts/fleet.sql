with vessels as (select * from {{ ref('stg_vessels') }}), lines as (select * from {{ ref('stg_lines') }})
select vessel_id, name as vessel, line_id, region, case when capacity > 1000 then 'deep sea' else 'feeder' end as class
from vessels join lines using (line_id)
