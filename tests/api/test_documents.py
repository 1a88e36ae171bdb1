"""What the API gives for a view to take away or to mark."""

import csv
import io

from tests.support.events import dataset, event, fqn


def test_impact_documents_diagrams_and_states(lineway):
    formula = dataset("kafka://broker", "a|b", ownership={"owners": [{"name": "=cmd()"}]})
    lineway.send(
        event(["orders"], [formula]),
        event(job="opaque", run_facets={"extractionError": {"errors": [{"task": "CALL drain(orders)"}]}}),
        event(["people"], ["mail"], job="mail"),
        event(["people"], ["mail"], "FAIL", hour=1, job="mail"),
    )

    def impact(form):
        return lineway.http.get("/api/v1/impact", params={"asset": fqn("orders"), "format": form})

    rows = list(csv.DictReader(io.StringIO(impact("csv").text)))
    assert [row["Kind"] for row in rows] == ["topic", "job", "blind spot"]
    assert rows[0]["Owners"] == "'=cmd()"
    assert r"a\|b" in impact("markdown").text
    assert "not complete" in impact("markdown").text
    assert impact("xml").status_code == 400

    diagram = {"names": ["alone"], "arrows": [{"source": 'a"]', "target": "b", "label": "x", "dashed": True}]}
    lines = lineway.http.post("/api/v1/mermaid", json=diagram).text.splitlines()
    assert lines == ["flowchart LR", '  n0["alone"]', '  n1["a#34;#93;"] -.->|"x"| n2["b"]']

    names = {"assets": [fqn("people"), fqn("mail"), "no.such.table"]}
    troubled = lineway.call("POST", "/diagnosis/states", names)["assets"]
    assert [(each["asset"], each["state"]) for each in troubled] == [(fqn("mail"), "failed")]
