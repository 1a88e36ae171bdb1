# Model-labelled from jobs/airflow_bikes/. truth.py describes the format.
# test_truth.py has Postgres confirm which columns each script depends on.
tables:
  raw.riders: rider_id email full_name country birth_date referrer_id fax
  raw.stations: station_id name city capacity opened_on
  raw.rides: ride_id rider_id start_station_id end_station_id started_at ended_at fare status promo_code device
  raw.payments: payment_id ride_id amount method gateway_ref
  raw.blocklist: email reason
  raw.fare_fixes: ride_id new_fare approved note
  public.holidays: day label
  ops.approved_fixes: ride_id new_fare
  ops.ride_facts: ride_id rider_id start_station_id started_at fare promo_code paid city
  ops.rider_totals: rider_id rides spent first_seen
  ops.station_days: station day takings holiday
  ops.leaderboard: name spent
  ops.contacts: rider_id address name_hash
  ops.promo_draft: code uses
  ops.promos: code uses
  ops.method_totals: method total loaded_at
  ops.gateway_log: reference
  ops.city_exports: city ride_id fare
gone: [ops.approved_fixes, ops.promo_draft]
edges:
  ops.approved_fixes:
    raw.fare_fixes: ride_id>ride_id new_fare>new_fare approved
  ops.ride_facts:
    raw.rides: >-
      ride_id>ride_id rider_id>rider_id start_station_id>start_station_id started_at>started_at fare>fare
      promo_code>promo_code status
    raw.payments: amount>paid ride_id
    raw.stations: city>city station_id
    ops.approved_fixes: new_fare>fare ride_id
  ops.rider_totals:
    ops.ride_facts: rider_id>rider_id paid>spent started_at>first_seen
  ops.station_days:
    ops.ride_facts: started_at>day fare>takings start_station_id
    raw.stations: name>station station_id
    public.holidays: label>holiday day
  ops.leaderboard:
    ops.rider_totals: spent>spent rider_id rides
    raw.riders: full_name>name rider_id
  ops.contacts:
    raw.riders: rider_id>rider_id email>address full_name>name_hash
    raw.blocklist: email
  ops.promo_draft:
    ops.ride_facts: promo_code>code ride_id>uses
  ops.promos:
    ops.promo_draft: code>code uses>uses
  ops.method_totals:
    raw.payments: method>method amount>total
  # The insert is inside a DO block.
  ops.gateway_log:
    raw.payments: gateway_ref>reference
  ops.city_exports:
    ops.ride_facts: city>city ride_id>ride_id fare>fare
reads:
  ops.ride_facts: ride_id
  ops.rider_totals: rider_id
  ops.station_days: day takings
  ops.city_exports: city
unused:
  raw.riders: country birth_date referrer_id fax
  raw.stations: capacity opened_on
  raw.rides: end_station_id ended_at device
  raw.payments: payment_id
  raw.blocklist: reason
  raw.fare_fixes: note
  ops.rider_totals: first_seen
