version: 2
models:
  - name: rider_profiles
    description: One row for each rider who may be contacted.
    config:
      meta:
        owner: growth
    columns:
      - name: email_hash
        description: The MD5 of the address.
        config:
          tags: [pii]
        data_tests: [not_null]
  - name: ride_facts
    columns:
      - name: rider_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_riders')", field: rider_id}
      - name: to_city
        data_tests:
          # This test finds a row, and stores it in a table.
          - accepted_values:
              arguments: {values: [Oslo]}
              config: {severity: warn, store_failures: true}
exposures:
  - name: revenue_board
    label: Revenue by city
    type: dashboard
    url: https://bi.example.com/boards/7
    owner: {name: Finance, email: finance@example.com}
    depends_on: ["ref('city_revenue')", "ref('station_traffic')"]
