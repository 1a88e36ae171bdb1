version: 2
sources:
  - name: app
    schema: raw
    tables:
      # The project documents only some columns, as most do.
      - name: riders
        description: One row for each account.
        columns:
          - name: rider_id
            data_tests: [unique]
          - name: email
            description: The address as the rider typed it.
      - name: trips
        identifier: rides
      - name: stations
      - name: payments
      - name: blocklist
