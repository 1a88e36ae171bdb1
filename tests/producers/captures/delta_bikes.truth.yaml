# Model-labelled from jobs/delta_bikes.py. truth.py describes the format.
# The column `home` is a struct of `city` and `country`.
tables:
  in/rides: ride_id rider_id fare status day device
  in/riders: rider_id email city country fax
  in/fixes: ride_id new_fare approved note
  bikes.rides: ride_id rider_id fare status day
  lake/riders: rider_id email home
  bikes.fare_fixes: ride_id new_fare approved
  bikes.paid_rides: ride_id rider_id fare
  bikes.totals_draft: email_hash country spent
  bikes.totals: email_hash country spent
  bikes.countries: code takings
  lake/top_fares: day top_fare
  lake/addresses: address
  out/ride_files: ride_id data_file
  out/fares: ride_id fare day
  lake/takings: total
gone: [bikes.totals_draft]
edges:
  bikes.rides:
    in/rides: ride_id>ride_id rider_id>rider_id fare>fare status>status day>day
    bikes.fare_fixes: new_fare>fare ride_id approved
  lake/riders:
    in/riders: rider_id>rider_id email>email city>home country>home
  bikes.fare_fixes:
    in/fixes: ride_id>ride_id new_fare>new_fare approved>approved
  bikes.paid_rides:
    bikes.rides: ride_id>ride_id rider_id>rider_id fare>fare
  bikes.totals_draft:
    bikes.paid_rides: fare>spent rider_id
    lake/riders: email>email_hash home>country rider_id
  bikes.totals:
    bikes.totals_draft: email_hash>email_hash country>country spent>spent
  bikes.countries:
    bikes.totals: country>code spent>takings
  lake/top_fares:
    bikes.rides: day>day fare>top_fare
  lake/addresses:
    lake/riders: email>address
  out/ride_files:
    bikes.rides: ride_id>ride_id
  out/fares:
    bikes.rides: ride_id>ride_id fare>fare day>day
  lake/takings:
    out/fares: fare>total
reads:
  bikes.rides: ride_id fare status day
  lake/riders: rider_id
unused:
  in/rides: device
  in/riders: fax
  in/fixes: note
  bikes.totals: email_hash
  out/fares: ride_id day
