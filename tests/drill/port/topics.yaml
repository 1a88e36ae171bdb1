# The messages that each Kafka topic starts with.
gate.scans:
  - {scan_id: 1, box_id: 1, haulier_id: 1, lane: A1, waited: 12, plate: ab123}
  - {scan_id: 2, box_id: 2, haulier_id: 2, lane: A1, waited: 40, plate: cd456}
  - {scan_id: 3, box_id: 4, haulier_id: 3, lane: B2, waited: 7, plate: ef789}
  - {scan_id: 4, box_id: 5, haulier_id: 1, lane: B2, waited: 3, plate: ab123}
  - {scan_id: 5, box_id: 3, haulier_id: 2, lane: B2, waited: 9, plate: cd456}
reefer.readings:
  - {box_id: 2, celsius: -11, setpoint: -18, sensor: S1}
  - {box_id: 4, celsius: 5, setpoint: 4, sensor: S2}
gate.arrivals: []
reefer.alarms: []
