# Model-labelled from jobs/trino_bikes.sql. truth.py describes the format.
tables:
  raw.riders: rider_id email full_name country birth_date referrer_id fax
  raw.stations: station_id name city capacity opened_on
  raw.rides: ride_id rider_id start_station_id end_station_id started_at ended_at fare status promo_code device
  raw.payments: payment_id ride_id amount method gateway_ref
  raw.blocklist: email reason
  raw.fare_fixes: ride_id new_fare approved note
  public.holidays: day label
  bikes.rides: ride_id rider_id started_at fare paid city
  bikes.contacts: rider_id address country
  bikes.mailing: address_hash
  bikes.ledger: ride_id amount origin
  bikes.city_revenue: city ride_count revenue
  bikes.name_parts_draft: rider_id part
  bikes.name_parts: rider_id part
  bikes.top_rides: ride_id place data_file
  public.top_rides: ride_id place data_file
gone: [bikes.name_parts_draft]
edges:
  bikes.rides:
    raw.rides: ride_id>ride_id rider_id>rider_id started_at>started_at fare>fare status start_station_id
    raw.payments: amount>paid ride_id
    raw.stations: city>city station_id
    raw.fare_fixes: new_fare>fare ride_id approved
    raw.riders: rider_id birth_date
  bikes.contacts:
    raw.riders: rider_id>rider_id email>address country>country
    raw.blocklist: email
  bikes.mailing:
    bikes.contacts: address>address_hash country
  bikes.ledger:
    raw.payments: ride_id>ride_id amount>amount method
    raw.fare_fixes: ride_id>ride_id new_fare>amount
    public.holidays: label>origin
  bikes.city_revenue:
    bikes.rides: city>city paid>revenue
  bikes.name_parts_draft:
    raw.riders: rider_id>rider_id full_name>part
  bikes.name_parts:
    bikes.name_parts_draft: rider_id>rider_id part>part
  bikes.top_rides:
    bikes.rides: ride_id>ride_id city fare
  public.top_rides:
    bikes.top_rides: ride_id>ride_id place>place data_file>data_file
reads:
  raw.stations: capacity
  bikes.rides: ride_id rider_id
  bikes.ledger: ride_id amount origin
  bikes.city_revenue: city revenue
unused:
  raw.riders: referrer_id fax
  raw.stations: name opened_on
  raw.payments: payment_id gateway_ref
  raw.blocklist: reason
  raw.fare_fixes: note
  public.holidays: day
  bikes.rides: started_at
  bikes.contacts: rider_id
  bikes.city_revenue: ride_count
