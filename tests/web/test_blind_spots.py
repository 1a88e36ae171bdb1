"""The UI says what an edge rests on, and never passes an incomplete answer for an all-clear."""

import pytest
from playwright.sync_api import expect

from tests.support.events import column, event, fqn, lifecycle, mapped, schema, table
from tests.support.running import running
from tests.web.screen import panel, section

pytestmark = pytest.mark.slow


def test_blind_spots_bases_and_broken_edges_are_shown(built_ui, new_database, page, visit):
    people = table("people", schema=schema("id", "email"))
    without_email = table("people", schema=schema("id"), lifecycleStateChange=lifecycle("OVERWRITE"))
    with new_database() as url, running(url) as server:
        server.send(
            event([], [people], job="fill"),
            event([people], [mapped(table("mail", schema=schema("to", "extra")), {"to": [column(people, "email")]})]),
            event([], [without_email], hour=1, job="fill"),
            event(job="<b>opaque", run_facets={"extractionError": {"errors": [{"task": "CALL drain(mail)"}]}}),
        )
        visit(server, "/impact", asset=fqn("mail"))
        expect(page.get_by_role("main")).to_contain_text("Nothing is listed, but that is no all-clear")
        expect(section(page, "Blind spots")).to_contain_text("<b>opaque")
        expect(section(page, "Blind spots")).to_contain_text("retiring the job")

        visit(server, "/impact", asset=fqn("people"), column="email")
        expect(page.get_by_role("main")).to_contain_text("This column was removed")
        expect(section(page, "Assets")).to_contain_text("extra (maybe)")
        section(page, "Assets").get_by_role("link", name="people").click()
        for text in ("Reported by the producer", "broken", "Not traced: extra"):
            expect(panel(page)).to_contain_text(text)
