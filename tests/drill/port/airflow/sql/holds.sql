CREATE TEMP TABLE latest AS
SELECT DISTINCT ON (declaration_id) * FROM customs.inspections ORDER BY declaration_id, inspected_on DESC;
DROP TABLE IF EXISTS customs.holds CASCADE;
CREATE TABLE customs.holds AS
SELECT d.box_id, d.declared_value, md5(d.importer) AS importer_key, left(d.goods_code, 2) AS chapter
FROM customs.declarations d
WHERE EXISTS (SELECT 1 FROM latest WHERE latest.declaration_id = d.declaration_id AND outcome = 'held');
