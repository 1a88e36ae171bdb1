"""The services that run Spark jobs, behind one interface."""
