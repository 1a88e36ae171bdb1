# Model-labelled from jobs/flink_bikes/. truth.py describes the format.
# A topic's columns are the fields of its JSON messages. The export to bikes.versions fails.
tables:
  bikes.unlocks: ride_id rider_id station_id device
  bikes.batteries: bike_id charge firmware
  bikes.rides: ride_id rider_id
  bikes.low_batteries: bike_id
  bikes.versions: version
  bikes.devices: device sent_at
  raw.stations: station_id name city capacity opened_on
  public.city_unlocks: city unlocks
  out/ride_ids: ride_id
edges:
  bikes.rides:
    bikes.unlocks: ride_id>ride_id rider_id>rider_id station_id
  bikes.low_batteries:
    bikes.batteries: bike_id>bike_id charge
  bikes.versions:
    bikes.batteries: firmware>version
  bikes.devices:
    bikes.unlocks: device>device
  public.city_unlocks:
    bikes.unlocks: ride_id>unlocks station_id
    raw.stations: city>city station_id
  out/ride_ids:
    bikes.unlocks: ride_id>ride_id
    bikes.rides: ride_id>ride_id
unused:
  bikes.rides: rider_id
  raw.stations: name capacity opened_on
