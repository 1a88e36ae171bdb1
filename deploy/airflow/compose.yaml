# The `airflow` profile: Airflow with the example DAGs, and a small Spark cluster for them. For trying things out.
x-spark: &spark
  profiles: [airflow]
  image: apache/spark:3.5.7-java17-python3
  init: true

services:
  airflow:
    profiles: [airflow]
    build:
      context: ../../libs/lineway-airflow
      dockerfile: ../../deploy/airflow/Dockerfile
    command: [standalone]
    environment:
      AIRFLOW__CORE__LOAD_EXAMPLES: "False"
      AIRFLOW_CONN_LINEWAY_DEFAULT: >-
        {"conn_type": "lineway", "host": "http://gateway:8585", "password": "${LINEWAY_AIRFLOW_TOKEN:-}",
        "extra": {"ui_url": "http://${LINEWAY_PUBLISH:-127.0.0.1:8585}"}}
      AIRFLOW_VAR_SPARK_MASTER_URL: http://spark-master:6066
      AIRFLOW_VAR_SPARK_MASTER_UI_URL: http://spark-master:8080
      AIRFLOW_VAR_SPARK_JOBS: /opt/jobs
      AIRFLOW_VAR_SPARK_DATA: /tmp/bikes
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["../../examples/airflow/dags:/opt/airflow/dags:ro"]
    depends_on: [gateway, spark-worker]

  # Its REST port runs any program for anyone who reaches it, so it is not published.
  spark-master:
    <<: *spark
    command: [/opt/spark/bin/spark-class, org.apache.spark.deploy.master.Master, --host, spark-master]
    environment:
      SPARK_MASTER_OPTS: -Dspark.master.rest.enabled=true

  spark-worker:
    <<: *spark
    command:
      - /opt/spark/bin/spark-class
      - org.apache.spark.deploy.worker.Worker
      - --host
      - spark-worker
      - --cores
      - "4"
      - --memory
      - 4g
      - --work-dir
      - /tmp/work
      - spark://spark-master:7077
    environment:
      # The image's user has no home in which to keep the downloaded listener.
      JAVA_TOOL_OPTIONS: -Dspark.jars.ivy=/tmp/ivy
    volumes: ["../../examples/airflow/jobs:/opt/jobs:ro"]
    depends_on: [spark-master]
