select call_id, vessel_id, arrived_on, hours as hours_alongside from {{ source('terminal', 'calls') }} where status = 'sailed'
