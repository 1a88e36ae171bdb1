import pytest

from lineway.local.demo import demo_events
from tests.cli.commands import run
from tests.support.events import WAREHOUSE, column, dataset, event, fqn, lifecycle, mapped, schema, table
from tests.support.reading import short
from tests.support.running import Lineway

OVERWRITE = {"lifecycleStateChange": lifecycle("OVERWRITE")}


def labelled(name, tag, *columns, field="email"):
    label = {"key": tag, "value": "true", "field": field}
    return table(name, schema=schema("id", "email", *columns), tags={"tags": [label]})


def copy(source, target, job=None, hour=0, masking=False, also=(), **columns):
    """A job that copies columns, given as `target=source`, and filters by `id`. It leaves those in `also` untraced."""
    source = table(source) if isinstance(source, str) else source
    links = {to: [column(source, name, masking=masking)] for to, name in columns.items()}
    output = mapped(table(target, schema=schema(*columns, *also), **OVERWRITE), links, [column(source, "id", "FILTER")])
    return event([source], [output], job=job or f"load_{target}", hour=hour)


def places(found):
    return [f"{short(each['asset'])}.{each['column'] or '*'}" for each in found]


def reach(api, tag):
    return places(api.get("/tagged", tag=tag)["columns"])


def put(api, name, tag, **more):
    asset, _, field = name.partition(".")
    return api.lineway.call("PUT", "/tags", {"asset": fqn(asset), "column": field or None, "tag": tag, **more})


def test_a_tag_follows_values_and_stops_at_masking(api):
    source = labelled("a0", "a")
    filtered = mapped(
        table("a4", schema=schema("n")), {"n": [column(source, "id")]}, [column(source, "email", "FILTER")]
    )
    api.send(
        copy(source, "a1", mail="EMAIL", id="id"),
        copy("a1", "a2", contact="mail"),
        copy("a1", "a3", masking=True, hashed="mail"),
        copy("a3", "a5", hashed="hashed"),
        event([source], [filtered], job="filter_a"),
    )
    reply = api.get("/tagged", tag="A")
    assert places(reply["columns"]) == ["a0.email", "a1.mail", "a2.contact"]
    first, _, last = reply["columns"]
    assert (first["inherited"], first["sources"], first["via"]) == (False, ["facet"], None)
    assert (last["inherited"], last["depth"], places([last["via"]])) == (True, 2, ["a1.mail"])
    assert (places(reply["masked"]), reply["blindSpots"], reply["complete"]) == (["a3.hashed"], [], True)
    assert api.every("/tagged", "columns", tag="a", limit=1) == reply["columns"]
    assert not api.get("/tagged", tag="a", limit=1)["complete"]
    held = api.get("/asset/tags", fqn=fqn("a2"), column="CONTACT")["tags"]
    assert held == [last | {"tag": "a"}]
    assert api.get("/asset/tags", fqn=fqn("a1"), column="id")["tags"] == []
    assert api.get("/asset/tags", fqn=fqn("a5"))["tags"] == []
    assert "a" in api.get("/tags")["tags"]


def test_a_column_that_one_pipeline_masks_and_another_copies_is_not_masked(api):
    source = labelled("b0", "b")
    api.send(
        copy(source, "b1", "hash_b", masking=True, mail="email"),
        copy(source, "b2", email="email"),
        copy("b2", "b1", "copy_b", mail="email"),
        copy("b1", "b2", "back_b", email="mail"),
    )
    reply = api.get("/tagged", tag="b")
    assert (places(reply["columns"]), reply["masked"]) == (["b0.email", "b2.email", "b1.mail"], [])


def test_a_tag_leaves_when_the_job_starts_to_mask_or_the_facet_drops_it(api):
    source = labelled("c0", "c")
    api.send(copy(source, "c1", mail="email"), copy(source, "c1", hour=1, masking=True, mail="email"))
    assert reach(api, "c") == ["c0.email"]
    api.send(copy(table("c0", tags={"tags": []}), "c1", hour=2, mail="email"))
    assert reach(api, "c") == []


def test_untraced_columns_are_blind_spots_until_a_person_stops_the_tag(api):
    source = labelled("d0", "d")
    api.send(copy(source, "d1", also=["note"], id="id"), event([source], ["d2"], job="opaque_d"))
    reply = api.get("/tagged", tag="d")
    assert (places(reply["columns"]), sorted(places(reply["untraced"]))) == (["d0.email"], ["d1.note", "d2.*"])
    assert ({spot["kind"] for spot in reply["blindSpots"]}, reply["complete"]) == ({"untraced"}, False)
    put(api, "d1.note", "d", stop=True)
    put(api, "d2", "d", stop=True)
    assert api.get("/tagged", tag="d")["complete"]


def test_a_job_that_rewrites_the_table_or_failed_to_extract_lineage_is_a_blind_spot(api):
    error = {"extractionError": {"totalTasks": 1, "failedTasks": 1, "errors": [{"errorMessage": "cannot parse"}]}}
    api.send(
        event([labelled("e0", "e")], ["e0"], job="merge_e"),
        event([labelled("e1", "e")], job="odd_e", run_facets=error),
    )
    assert {spot["job"] for spot in api.get("/tagged", tag="e")["blindSpots"]} == {"merge_e", "odd_e"}


def test_a_tag_of_a_dbt_model_covers_all_of_its_columns(api):
    model = copy("f0", "f1", id="id", mail="email")
    model["run"]["facets"] = {"tags": {"tags": [{"key": "f", "value": "true", "source": "DBT"}]}}
    api.send(model, copy("f1", "f2", key="id", contact="mail"))
    assert reach(api, "f") == ["f1.*", "f2.contact", "f2.key"]
    put(api, "f1.id", "f", stop=True)
    assert reach(api, "f") == ["f1.*", "f2.contact"]


def test_tags_of_the_catalog_and_of_rules(api):
    api.send(copy(table("g0", schema=schema("id", "g_mail", "gxmail", "g_card")), "g1", a="g_mail", b="g_card"))
    columns = [{"name": "id"}, {"name": "g_mail"}, {"name": "gxmail"}, {"name": "g_card", "tags": ["G:Card"]}]
    api.lineway.register({"fqn": fqn("g0"), "columns": columns})
    api.lineway.configure(tagRules={"g_m*": "g"})
    assert sorted(reach(api, "g")) == ["g0.g_card", "g0.g_mail", "g1.a", "g1.b"]
    assert reach(api, "g:card") == ["g0.g_card", "g1.b"]
    api.lineway.call("PUT", "/catalog/tables", {"tables": [{"fqn": fqn("g0")}]}, keep=["columns", "tags"])
    api.lineway.configure(tagRules={})
    assert reach(api, "g") == ["g0.g_card", "g1.b"]


def test_people_give_stop_and_remove_tags_and_the_audit_trail_says_so(api):
    api.send(copy(table("h0", schema=schema("id", "email")), "h1", mail="email"), copy("h1", "h2", mail="mail"))
    assert put(api, "h0.EMAIL", " H ")["column"] == put(api, "h0.email", "h")["column"] == "email"
    assert reach(api, "h") == ["h0.email", "h1.mail", "h2.mail"]
    put(api, "h1.mail", "h", stop=True, reason="Only the domain")
    reply = api.get("/tagged", tag="h")
    assert (places(reply["columns"]), places(reply["stopped"])) == (["h0.email"], ["h1.mail"])
    assert api.get("/asset/tags", fqn=fqn("h1")) == {"tags": [], "stops": [{"tag": "h", "column": "mail"}]}
    for asset, name, left in (("h1", "mail", 3), ("h0", "email", 0)):
        api.lineway.call("DELETE", "/tags", asset=fqn(asset), column=name, tag="h")
        assert len(reach(api, "h")) == left
    trail = run(api, "audit")
    assert all(words in trail for words in ("tag.add", "tag.stop", "tag.remove", "Only the domain"))


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"asset": fqn("nowhere")}, 404, "No asset"),
        ({"column": "emial"}, 404, "no column"),
        ({"column": ""}, 400, "column"),
        ({"tag": " "}, 400, "a tag is a name"),
        ({"tag": "x" * 201}, 400, "200"),
    ],
)
def test_a_bad_tag_is_refused_with_its_cause(api, body, status, words):
    api.send(event([], [table("i0", schema=schema("email"))], job="load_i"))
    reply = api.lineway.http.put("/api/v1/tags", json={"asset": fqn("i0"), "tag": "i"} | body)
    assert reply.status_code == status
    assert words in reply.json()["message"]


def test_a_persons_tag_follows_its_asset_through_a_mapping_that_merges_it(api):
    old, new = (dataset(f"postgres://{host}:5432", "crm.public.people") for host in ("j-old", "j-new"))
    api.send(event([old], job="read_j"), copy(new, "j1", mail="email"))
    editor = Lineway(api.lineway.url, api.lineway.new_token("edit"))
    with editor.http:
        editor.call("PUT", "/tags", {"asset": "postgres://j-old:5432.crm.public.people", "column": "email", "tag": "j"})
    assert [spot["kind"] for spot in api.get("/tagged", tag="j")["blindSpots"]] == ["namesake"]
    api.lineway.configure(namespaceToServiceMapping={each["namespace"]: "crm" for each in (old, new)})
    assert reach(api, "j") == ["crm.crm.public.people.email", "j1.mail"]


def test_search_finds_todays_tags_owners_and_descriptions(api):
    def described(about):
        fields = {"fields": [{"name": "vat", "type": "int", "description": "Levied quarterly"}]}
        owners = {"owners": [{"name": "team:kestrel"}]}
        return table("k0", schema=fields, documentation={"description": about}, ownership=owners)

    def found(words, **more):
        hits = api.get("/search", q=words, **more)["hits"]
        return [(hit["type"], short(hit["fqn"]), hit["column"], hit["matched"]) for hit in hits]

    job_owners = {"ownership": {"owners": [{"name": "osprey"}]}}
    api.send(
        event([labelled("k1", "falcon")], [described("Obsolete words")], job="load_k"),
        event([], [described("Invoices, as Ünterwegs sends them")], job="load_k", hour=1, job_facets=job_owners),
    )
    put(api, "k0.vat", "merlin")
    assert found("ünterwegs INVOICE") == [("asset", "k0", None, "description: Invoices, as Ünterwegs sends them")]
    assert found("team:kestrel") == [("asset", "k0", None, "owner: team:kestrel")]
    assert found("levied") == [("column", "k0", "vat", "description: Levied quarterly")]
    assert found("falcon") == [("column", "k1", "email", "tag: falcon")]
    assert found("merlin") == [("column", "k0", "vat", "tag: merlin")]
    assert found("osprey") == [("pipeline", "openlineage.jobs-load_k", None, "owner: osprey")]
    assert found("obsolete") == found("falcon", type="asset") == found("'&|! :* \\") == []


def test_the_commands(api):
    api.send(
        copy(table("m0", schema=schema("id", "email")), "m1", also=["note"], mail="email"),
        copy("m1", "m2", masking=True, hashed="mail"),
    )
    assert run(api, "tags", "m") == "Nothing is known to have the tag m.\n"
    assert run(api, "tag", "m0.email", "m") == f"Gave m to {fqn('m0')}.email\n"
    shown = run(api, "tags", "m")
    assert shown.startswith(f"public.m0.email in {WAREHOUSE}  (person)\n└── public.m1.mail  [load_m1]\n")
    assert all(words in shown for words in ("m2.hashed  from", "m1.note  from", "Blind spots", "not complete"))
    assert "public.m0.email" in run(api, "tags", "--on", "m1.mail")
    assert "m" in run(api, "tags").split()
    run(api, "tag", "m0.email", "m", "--remove")
    assert "No person has" in run(api, "tag", "m0.email", "m", "--remove", status=1)


@pytest.mark.slow
def test_the_demo_has_an_unmasked_address_in_a_table_that_nothing_reads(lineway):
    lineway.send(*demo_events())
    reply = lineway.get("/tagged", tag="pii")
    inherited = [(each["asset"].rpartition(".")[2], each["column"]) for each in reply["columns"] if each["inherited"]]
    assert inherited == [("mailing_list", "address")]
    assert [each["column"] for each in reply["masked"]] == ["email_hash"]
    shown = run(lineway, "unused", "--days", 3)
    assert "mailing_list  last written" in shown
    assert "Columns that nothing uses" in shown
