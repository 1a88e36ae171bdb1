# Model-labelled from jobs/scenarios.py. truth.py describes the format.
tables:
  billing.payments: id amount day
  public.refunds: payment_id reason
  public.daily_sales: day total
  billing.refunded: amount reason
edges:
  public.daily_sales:
    billing.payments: day>day amount>total
  billing.refunded:
    billing.payments: amount>amount id
    public.refunds: reason>reason payment_id
