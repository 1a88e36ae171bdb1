# Values for Apache Airflow's own Helm chart. docs/airflow.md shows the image and the Secret that they expect.
airflowVersion: "3.4.1"
defaultAirflowRepository: registry.example.com/lineway-airflow
defaultAirflowTag: "3.4.1"

# Deferrable tasks wait here. It reads the same connections as the workers.
triggerer:
  enabled: true

secret:
  - {envName: AIRFLOW_CONN_IOMETE_DEFAULT, secretName: lineway-airflow, secretKey: iomete}
  - {envName: AIRFLOW_CONN_LINEWAY_DEFAULT, secretName: lineway-airflow, secretKey: lineway}
