# Model-labelled from jobs/dbt_bikes/. truth.py describes the format.
# test_truth.py has Postgres confirm which columns each model depends on.
tables:
  raw.riders: rider_id email full_name country birth_date referrer_id fax
  raw.stations: station_id name city capacity opened_on
  raw.rides: ride_id rider_id start_station_id end_station_id started_at ended_at fare status promo_code device
  raw.payments: payment_id ride_id amount method gateway_ref
  raw.blocklist: email reason
  marts.vat_rates: country vat_rate remark
  marts.stg_riders: rider_id email full_name country birth_date referrer_id
  marts.stg_rides: ride_id rider_id start_station_id end_station_id started_at minutes fare status
  marts.ride_facts: ride_id rider_id started_at minutes paid from_city to_city
  marts.riders: rider_id email_hash country ride_count gross_spent age_band country_rank
  marts.rider_export: rider_id email_hash country ride_count gross_spent age_band country_rank
  marts.station_traffic: station_id "Station Name" visit_count fares currency
  marts.referral_chains: rider_id first_rider_id
  marts.city_revenue: city day revenue
  history.rider_history: rider_id email country dbt_scd_id dbt_updated_at dbt_valid_from dbt_valid_to
edges:
  marts.stg_riders:
    raw.riders: >-
      rider_id>rider_id email>email full_name>full_name country>country birth_date>birth_date referrer_id>referrer_id
  marts.stg_rides:
    raw.rides: >-
      ride_id>ride_id rider_id>rider_id start_station_id>start_station_id end_station_id>end_station_id
      started_at>started_at started_at>minutes ended_at>minutes fare>fare status>status
  marts.ride_facts:
    marts.stg_rides: >-
      ride_id>ride_id rider_id>rider_id started_at>started_at minutes>minutes start_station_id end_station_id
    raw.payments: amount>paid ride_id method
    raw.stations: city>from_city city>to_city station_id
  marts.riders:
    marts.stg_riders: rider_id>rider_id email>email_hash country>country birth_date
    marts.ride_facts: ride_id>ride_count paid>gross_spent rider_id
    marts.vat_rates: vat_rate>gross_spent country
    raw.blocklist: email
  marts.rider_export:
    marts.riders: >-
      rider_id>rider_id email_hash>email_hash country>country ride_count>ride_count gross_spent>gross_spent
      age_band>age_band country_rank>country_rank
  marts.station_traffic:
    marts.stg_rides: start_station_id>station_id end_station_id>station_id fare>fares
    raw.stations: name>"Station Name" station_id
  marts.referral_chains:
    marts.stg_riders: rider_id>rider_id rider_id>first_rider_id referrer_id
  marts.city_revenue:
    marts.ride_facts: from_city>city started_at>day paid>revenue
  # dbt also hashes the key into dbt_scd_id, in SQL that only its structured logs show.
  history.rider_history:
    marts.stg_riders: rider_id>rider_id email>email country>country rider_id>dbt_scd_id
reads:
  raw.riders: rider_id
  marts.stg_riders: rider_id
  marts.ride_facts: ride_id rider_id started_at minutes to_city
  marts.riders: email_hash
  marts.station_traffic: station_id
  history.rider_history: rider_id country dbt_scd_id dbt_valid_to
dashboards:
  revenue_board: [marts.city_revenue, marts.station_traffic]
unused:
  raw.stations: capacity opened_on
  raw.rides: promo_code device
  raw.payments: payment_id gateway_ref
  raw.blocklist: reason
  marts.vat_rates: remark
  marts.stg_riders: full_name
