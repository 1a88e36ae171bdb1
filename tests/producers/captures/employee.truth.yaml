# Model-labelled from examples/spark/. truth.py describes the format.
tables:
  hr.employee: id name team salary
  hr.employee_new: id name team salary
edges:
  hr.employee_new:
    hr.employee: id>id name>name team>team salary>salary
