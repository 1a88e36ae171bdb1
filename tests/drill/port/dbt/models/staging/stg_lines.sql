select l.line_id, l.name as line, r.region
from {{ source('terminal', 'lines') }} l left join {{ ref('regions') }} r using (country)
