select r.*, a.headroom, coalesce(k.value_held, 0) as value_held, k.on_stop, c.worst_excess
from {{ ref('line_revenue') }} r
join {{ source('ops', 'line_accounts') }} a using (line_id)
left join {{ source('science', 'line_risk') }} k using (line_id)
left join {{ source('science', 'cold_chain') }} c using (line_id)
