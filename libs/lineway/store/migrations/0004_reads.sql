-- What only reads need.
-- depends: 0003_graph

-- migrate: apply
-- Quotes the service as lineway.naming.fqn.quote does. Here it saves each read a round trip.
CREATE VIEW named_pipeline AS
SELECT *, (
    SELECT CASE WHEN service ~ '[."]' THEN '"' || replace(service, '"', '""') || '".' ELSE service || '.' END
    FROM settings, coalesce(value ->> 'defaultPipelineService', 'openlineage') service
) || label AS fqn
FROM pipeline;

-- Few edges are in it, and an ordinary run changes neither column.
CREATE INDEX edge_changed ON edge (target, pipeline) WHERE contested OR superseded_at IS NOT NULL;

-- migrate: rollback
