# These import Airflow, so only its own environments may load them.
collect_ignore = ["inner", "dags"]
