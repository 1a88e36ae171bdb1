# Model-labelled from jobs/dbt/. truth.py describes the format.
tables:
  public.daily_sales: day total
  marts.monthly_sales: month total
  marts.good_months: month
edges:
  marts.monthly_sales:
    public.daily_sales: day>month total>total
  marts.good_months:
    marts.monthly_sales: month>month total
reads:
  marts.monthly_sales: month
