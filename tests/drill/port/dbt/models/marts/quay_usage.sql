select quay, began_on, sum(crane_hours) over (partition by quay order by began_on) as hours_so_far
from {{ source('ops', 'berth_stays') }}
