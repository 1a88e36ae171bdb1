version: 2
sources:
  - name: spark
    schema: public
    tables:
      - name: daily_sales
models:
  - name: monthly_sales
    columns:
      - name: month
        data_tests: [not_null]
