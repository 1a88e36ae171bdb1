# The data platform of a made-up bicycle hire scheme, for `lineway up --demo`.
#
# A column is `TYPE`, or `TYPE = HOW SOURCE.COLUMN...`. A job has the form of its `first_days` on the first three of the
# five days, where it has one.

stores:
  mysql: mysql://hire-db.example.com:3306
  billing: postgres://billing-db.example.com:5432
  kafka: kafka://broker.example.com:9092
  s3: s3://bike-lake
  hive: hive://metastore.example.com:9083
  warehouse: postgres://warehouse.example.com:5432

# These are the names that an admin would give the stores, with `lineway settings map`. A bucket needs none.
services: {mysql: hire_db, billing: billing_db, kafka: broker, hive: lakehouse, warehouse: warehouse}

sources:
  riders:
    at: mysql hire.riders
    owner: team:membership
    about: One row for each person with an account.
    tags: {email: pii, full_name: pii}
    columns: {id: bigint, full_name: string, email: string, birth_date: date, plan: string, closed_at: timestamp}
  trips:
    at: mysql hire.trips
    owner: team:operations
    about: A bicycle's journey from one dock to another.
    columns: {id: bigint, rider_id: bigint, bike_id: int, from_station: int, started_at: timestamp, ended_at: timestamp, is_test: boolean}
  stations:
    at: mysql hire.stations
    owner: team:operations
    columns: {id: int, name: string, district: string, docks: int}
  bikes:
    at: mysql hire.bikes
    owner: team:workshop
    columns: {id: int, model: string, bought_on: date}
  repairs:
    at: mysql workshop.repairs
    owner: team:workshop
    columns: {bike_id: int, fault: string, cost: decimal, fixed_on: date}
  charges:
    at: billing billing.public.charges
    owner: team:finance
    columns: {id: bigint, trip_id: bigint, cents: int, card_number: string, status: string}
  refunds:
    at: billing billing.public.refunds
    owner: team:finance
    columns: {charge_id: bigint, cents: int, reason: string}
  dock_signals:
    at: kafka docks.signals
    owner: team:hardware
    about: Sent by a station whenever a bicycle leaves or arrives.
    columns: {station_id: int, free_docks: int, sent_at: timestamp}
  airport_weather:
    at: s3 vendors/airport_weather
    columns: {day: date, rain_mm: double, celsius: double}
  city_weather:
    at: s3 vendors/city_weather
    columns: {day: date, rain_mm: double, celsius: double}

spark:
  clean_riders:
    at: hive lake.riders
    owner: team:data-platform
    about: Open accounts, with nothing that names a person.
    rows: 48000
    sql: SELECT id AS rider_id, sha2(email, 256) AS email_hash, year(birth_date) AS birth_year, plan FROM hire.riders WHERE closed_at IS NULL
    columns:
      rider_id: bigint = copy riders.id
      email_hash: string = mask riders.email
      birth_year: int = compute riders.birth_date
      plan: string = copy riders.plan
    shaped_by: {FILTER: riders.closed_at}
  clean_trips:
    at: hive lake.trips
    owner: team:data-platform
    about: Real journeys, with the district they began in.
    rows: 910000
    sql: >-
      SELECT t.id AS trip_id, t.rider_id, t.bike_id, s.district, date(t.started_at) AS day,
      timestampdiff(MINUTE, t.started_at, t.ended_at) AS minutes
      FROM hire.trips t JOIN hire.stations s ON s.id = t.from_station WHERE NOT t.is_test
    columns:
      trip_id: bigint = copy trips.id
      rider_id: bigint = copy trips.rider_id
      bike_id: int = copy trips.bike_id
      district: string = copy stations.district
      day: date = compute trips.started_at
      minutes: int = compute trips.started_at trips.ended_at
    shaped_by: {JOIN: trips.from_station stations.id, FILTER: trips.is_test}
  clean_payments:
    at: hive lake.payments
    owner: team:finance
    rows: 870000
    fails_with: "org.postgresql.util.PSQLException: ERROR: canceling statement due to conflict with recovery"
    sql: >-
      SELECT c.trip_id, c.cents - coalesce(r.cents, 0) AS net_cents, sha2(c.card_number, 256) AS card_hash
      FROM charges c LEFT JOIN refunds r ON r.charge_id = c.id WHERE c.status = 'settled'
    columns:
      trip_id: bigint = copy charges.trip_id
      net_cents: int = compute charges.cents refunds.cents
      card_hash: string = mask charges.card_number
    shaped_by: {JOIN: charges.id refunds.charge_id, FILTER: charges.status}
  weather:
    at: hive lake.weather
    owner: team:data-platform
    rows: 1400
    sql: SELECT day, rain_mm FROM parquet.`s3://bike-lake/vendors/city_weather`
    columns: {day: date = copy city_weather.day, rain_mm: double = copy city_weather.rain_mm}
    first_days:
      sql: SELECT day, rain_mm FROM parquet.`s3://bike-lake/vendors/airport_weather`
      columns: {day: date = copy airport_weather.day, rain_mm: double = copy airport_weather.rain_mm}
  signal_archive:
    at: s3 raw/dock_signals
    owner: team:hardware
    rows: 1900000
    fails_on_day: 4
    fails_with: "org.apache.kafka.common.errors.TimeoutException: Timeout expired while fetching topic metadata"
    sql: SELECT station_id, free_docks, sent_at FROM signals
    columns:
      station_id: int = copy dock_signals.station_id
      free_docks: int = copy dock_signals.free_docks
      sent_at: timestamp = copy dock_signals.sent_at
  station_hours:
    at: hive lake.station_hours
    owner: team:operations
    rows: 7400
    sql: >-
      SELECT s.district, date_trunc('HOUR', a.sent_at) AS hour, avg(1 - a.free_docks / s.docks) AS fullness
      FROM parquet.`s3://bike-lake/raw/dock_signals` a JOIN hire.stations s ON s.id = a.station_id GROUP BY 1, 2
    columns:
      district: string = copy stations.district
      hour: timestamp = compute signal_archive.sent_at
      fullness: double = aggregate signal_archive.free_docks stations.docks
    shaped_by: {JOIN: signal_archive.station_id stations.id, GROUP_BY: stations.district signal_archive.sent_at}
  fleet:
    at: hive lake.fleet
    owner: team:workshop
    rows: 5200
    sql: >-
      SELECT b.id AS bike_id, b.model, sum(r.cost) AS repair_cost, max(r.fixed_on) AS last_repair
      FROM hire.bikes b LEFT JOIN workshop.repairs r ON r.bike_id = b.id GROUP BY 1, 2
    columns:
      bike_id: int = copy bikes.id
      model: string = copy bikes.model
      repair_cost: decimal = aggregate repairs.cost
      last_repair: date = aggregate repairs.fixed_on
    shaped_by: {JOIN: bikes.id repairs.bike_id, GROUP_BY: bikes.id bikes.model}
    first_days:
      sql: >-
        SELECT b.id AS bike_id, b.model, sum(r.cost) AS repair_cost
        FROM hire.bikes b LEFT JOIN workshop.repairs r ON r.bike_id = b.id GROUP BY 1, 2
      columns: {bike_id: int = copy bikes.id, model: string = copy bikes.model, repair_cost: decimal = aggregate repairs.cost}
  demand_features:
    at: s3 features/demand
    owner: team:forecasting
    rows: 16800
    sql: >-
      SELECT t.district, t.day, count(DISTINCT t.trip_id) AS trips, max(w.rain_mm) AS rain_mm, max(h.fullness) AS peak_fullness
      FROM lake.trips t JOIN lake.weather w USING (day) JOIN lake.station_hours h USING (district) GROUP BY 1, 2
    columns:
      district: string = copy clean_trips.district
      day: date = copy clean_trips.day
      trips: bigint = aggregate clean_trips.trip_id
      rain_mm: double = aggregate weather.rain_mm
      peak_fullness: double = aggregate station_hours.fullness
    shaped_by: {JOIN: clean_trips.day weather.day clean_trips.district station_hours.district}
  loaded_trips:
    at: warehouse analytics.landing.trips
    owner: team:data-platform
    rows: 870000
    sql: SELECT trip_id, rider_id, bike_id, district, day, minutes, net_cents FROM lake.trips JOIN lake.payments USING (trip_id)
    columns:
      trip_id: bigint = copy clean_trips.trip_id
      rider_id: bigint = copy clean_trips.rider_id
      bike_id: int = copy clean_trips.bike_id
      district: string = copy clean_trips.district
      day: date = copy clean_trips.day
      minutes: int = copy clean_trips.minutes
      net_cents: int = copy clean_payments.net_cents
    shaped_by: {JOIN: clean_trips.trip_id clean_payments.trip_id}
  loaded_riders:
    at: warehouse analytics.landing.riders
    owner: team:data-platform
    rows: 48000
    sql: SELECT rider_id, email_hash, plan FROM lake.riders
    columns:
      rider_id: bigint = copy clean_riders.rider_id
      email_hash: string = copy clean_riders.email_hash
      plan: string = copy clean_riders.plan
  mailing_list:
    at: warehouse analytics.landing.mailing_list
    owner: team:marketing
    about: Made for a newsletter. It holds the addresses unmasked, and nothing reads it.
    rows: 48000
    sql: SELECT id AS rider_id, lower(email) AS address FROM hire.riders WHERE closed_at IS NULL
    columns: {rider_id: bigint = copy riders.id, address: string = compute riders.email}
    shaped_by: {FILTER: riders.closed_at}
  loaded_fleet:
    at: warehouse analytics.landing.fleet
    owner: team:data-platform
    rows: 5200
    sql: SELECT bike_id, model, repair_cost FROM lake.fleet
    columns: {bike_id: int = copy fleet.bike_id, model: string = copy fleet.model, repair_cost: decimal = copy fleet.repair_cost}

dbt:
  paid_trips:
    at: warehouse analytics.marts.paid_trips
    owner: team:analytics
    about: Journeys that earned money, with the rider's plan.
    rows: 790000
    sql: >-
      select trip_id, rider_id, bike_id, district, day, plan, net_cents / 100.0 as revenue
      from landing.trips join landing.riders using (rider_id) where net_cents > 0
    columns:
      trip_id: bigint = copy loaded_trips.trip_id
      rider_id: bigint = copy loaded_trips.rider_id
      bike_id: integer = copy loaded_trips.bike_id
      district: text = copy loaded_trips.district
      day: date = copy loaded_trips.day
      plan: text = copy loaded_riders.plan
      revenue: numeric = compute loaded_trips.net_cents
    shaped_by: {JOIN: loaded_trips.rider_id loaded_riders.rider_id, FILTER: loaded_trips.net_cents}
  daily_revenue:
    at: warehouse analytics.marts.daily_revenue
    owner: team:finance
    about: What each district earned each day.
    rows: 16800
    sql: select day, district, sum(revenue) as revenue from marts.paid_trips group by 1, 2
    columns:
      day: date = copy paid_trips.day
      district: text = copy paid_trips.district
      revenue: numeric = aggregate paid_trips.revenue
    shaped_by: {GROUP_BY: paid_trips.day paid_trips.district}
  rider_value:
    at: warehouse analytics.marts.rider_value
    owner: team:membership
    rows: 45000
    sql: select email_hash, sum(revenue) as spent, max(day) as last_ride from marts.paid_trips join landing.riders using (rider_id) group by 1
    columns:
      email_hash: text = copy loaded_riders.email_hash
      spent: numeric = aggregate paid_trips.revenue
      last_ride: date = aggregate paid_trips.day
    shaped_by: {JOIN: paid_trips.rider_id loaded_riders.rider_id, GROUP_BY: loaded_riders.email_hash}
  bike_margin:
    at: warehouse analytics.marts.bike_margin
    owner: team:workshop
    rows: 5200
    sql: select bike_id, model, sum(revenue) - max(repair_cost) as margin from marts.paid_trips join landing.fleet using (bike_id) group by 1, 2
    columns:
      bike_id: integer = copy loaded_fleet.bike_id
      model: text = copy loaded_fleet.model
      margin: numeric = aggregate paid_trips.revenue loaded_fleet.repair_cost
    shaped_by: {JOIN: paid_trips.bike_id loaded_fleet.bike_id}
  monthly_revenue:
    at: warehouse analytics.reports.monthly_revenue
    owner: team:finance
    about: The figure that goes to the board.
    rows: 46
    sql: select date_trunc('month', day)::date as month, sum(revenue) as revenue from marts.daily_revenue group by 1
    columns: {month: date = compute daily_revenue.day, revenue: numeric = aggregate daily_revenue.revenue}
    shaped_by: {GROUP_BY: daily_revenue.day}
  lapsed_riders:
    at: warehouse analytics.reports.lapsed_riders
    owner: team:membership
    rows: 3100
    sql: select email_hash, spent from marts.rider_value where last_ride < current_date - 90
    columns: {email_hash: text = copy rider_value.email_hash, spent: numeric = copy rider_value.spent}
    shaped_by: {FILTER: rider_value.last_ride}
  bikes_to_retire:
    at: warehouse analytics.reports.bikes_to_retire
    owner: team:workshop
    rows: 85
    sql: select bike_id, model from marts.bike_margin where margin < 0
    columns: {bike_id: integer = copy bike_margin.bike_id, model: text = copy bike_margin.model}
    shaped_by: {FILTER: bike_margin.margin}

# Each runs its jobs in order, ten minutes apart. Spark jobs are tasks of an Airflow DAG.
pipelines:
  - {namespace: airflow, name: dock_telemetry, hour: 1, jobs: [signal_archive, station_hours]}
  - {namespace: airflow, name: nightly_lake, hour: 2, jobs: [clean_riders, clean_trips, weather, fleet, clean_payments]}
  - {namespace: airflow, name: demand_forecast, hour: 3, jobs: [demand_features]}
  - {namespace: airflow, name: load_warehouse, hour: 4, jobs: [loaded_trips, loaded_riders, loaded_fleet, mailing_list]}
  - namespace: dbt
    name: dbt-run-analytics
    hour: 5
    jobs: [paid_trips, daily_revenue, rider_value, bike_margin, monthly_revenue, lapsed_riders, bikes_to_retire]
