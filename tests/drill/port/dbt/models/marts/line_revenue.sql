select line_id, max(region) as region, sum(revenue)::bigint as revenue, rank() over (order by sum(lifts) desc, line_id) as place
from {{ ref('call_facts') }} join {{ ref('fleet') }} using (vessel_id)
group by line_id
