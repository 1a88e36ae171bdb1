"""What ties a Spark run to its task and DAG run in Lineway."""
