# Airflow with the Lineway provider. Build from the repository's root:
#   docker build -f deploy/airflow/Dockerfile -t lineway-airflow:3.4.1 libs/lineway-airflow
ARG AIRFLOW_VERSION=3.4.1
FROM apache/airflow:${AIRFLOW_VERSION}
ARG AIRFLOW_VERSION
COPY --chown=airflow:0 pyproject.toml /tmp/provider/
COPY --chown=airflow:0 lineway_airflow /tmp/provider/lineway_airflow
# Naming Airflow's version keeps pip from changing it.
RUN pip install --no-cache-dir "apache-airflow==${AIRFLOW_VERSION}" /tmp/provider
