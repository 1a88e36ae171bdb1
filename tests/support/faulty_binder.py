"""Makes Postgres refuse every new edge, so that the binder's work ends as a dead letter."""

from tests.support.servers import fetch


def break_binder(lineway):
    body = "BEGIN RAISE data_exception USING MESSAGE = 'No edge today'; END"
    fetch(lineway.config.dsn, f"CREATE FUNCTION refuse_edge() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
    fetch(lineway.config.dsn, "CREATE TRIGGER refuse BEFORE INSERT ON edge FOR EACH ROW EXECUTE FUNCTION refuse_edge()")


def mend_binder(lineway):
    fetch(lineway.config.dsn, "DROP FUNCTION refuse_edge CASCADE")
