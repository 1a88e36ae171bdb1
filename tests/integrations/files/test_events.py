import gzip
import json
import tracemalloc

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lineway.integrations.files import events as module
from lineway.integrations.files.events import Event, Fault, event_files, read_events

EVENTS = [{"eventTime": "2026-03-01T00:00:00Z", "job": {"name": name}} for name in ("a", "é\u2028", "c")]
LINES = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)
FORMS = {
    "lines": LINES,
    "lines with gaps": "\n" + LINES.replace("\n", "\n  \n"),
    "lines with commas": LINES.replace("\n", ",\n"),
    "no line breaks": LINES.replace("\n", ""),
    "array": json.dumps(EVENTS),
    "pretty array": json.dumps(EVENTS, indent=2),
    "array with an event a line": "[\n" + ",\n".join(map(json.dumps, EVENTS)) + "\n]\n",
    "arrays as lines": f"{json.dumps(EVENTS[:2])}\n{json.dumps(EVENTS[2:])}\n",
    "wrapper": json.dumps({"events": EVENTS, "next": {"page": "}"}}),
    "pretty wrapper": json.dumps({"events": EVENTS, "total": 3}, indent=1),
    "wrapper with the list last": json.dumps({"total": 3, "events": EVENTS}, indent=1),
    "pretty events in a row": "\n".join(json.dumps(event, indent=2) for event in EVENTS),
}
SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(data):
        path = tmp_path.joinpath("f").relative_to(tmp_path)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        items = list(read_events(path))
        return [item for item in items if isinstance(item, Event)], [item for item in items if isinstance(item, Fault)]

    return read


def decoded(events):
    return [json.loads(event.body.decode()) for event in events]


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(read, form, saved_as):
    events, faults = read(SAVED_AS[saved_as](FORMS[form]))
    assert (decoded(events), faults) == (EVENTS, [])


@pytest.mark.parametrize("bad", ['{"cut": "of', "[INFO] started", "42", "[" * 5000])
def test_bad_lines_are_named_and_cost_no_other(read, bad):
    events, faults = read(f"{bad}\n{LINES}{bad}\n{LINES}")
    assert decoded(events) == EVENTS * 2
    assert [fault.place for fault in faults] == ["f:1", "f:5"]
    assert [event.place for event in events[2:4]] == ["f:4", "f:6"]


def test_bad_event_in_a_pretty_array_costs_no_other(read):
    events, faults = read(json.dumps(EVENTS, indent=2).replace('"a"', "oops"))
    assert decoded(events) == EVENTS[1:]
    assert faults == [Fault("f:2", "not valid JSON: Expecting value at line 5, column 15")]


def test_a_line_above_a_pretty_array_costs_no_event(read):
    events, faults = read("Fetching events...\n" + FORMS["pretty array"])
    assert (decoded(events), [fault.place for fault in faults]) == (EVENTS, ["f:1"])


def test_cut_off_files_give_what_they_hold_and_a_fault(read):
    events, faults = read(json.dumps(EVENTS)[:-1])
    assert decoded(events) == EVENTS
    assert "cut off" in faults[0].reason
    events, faults = read(gzip.compress(LINES.encode() * 100)[:-4])
    assert len(events) == 300
    assert "cut off" in faults[0].reason


def test_a_huge_integer_in_a_wrapper_costs_no_event(read):
    events, faults = read('{"total": 1,\n"events": [{"n": %s}]}' % ("9" * 5000))
    assert (decoded(events), faults) == ([{"n": None}], [])


def test_what_the_server_repairs_is_passed_on_unchanged(read):
    line = b'{"a": NaN, "b": "\\ud800", "c": "\xff"}'
    assert read(line + b"\n" + line) == ([Event("f:1", line), Event("f:2", line)], [])


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("form", [form for form in FORMS if form != "lines with commas"])
def test_a_document_too_large_to_hold_gives_the_same_events(read, form, saved_as, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES_HELD", 17)
    events, faults = read(SAVED_AS[saved_as](FORMS[form]))
    assert (decoded(events), faults) == (EVENTS, [])


def test_a_fault_in_a_large_document_is_placed_and_what_came_before_is_kept(read, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES_HELD", 100)
    events, [fault] = read(json.dumps(EVENTS, indent=2).replace('"c"', "oops"))
    assert (decoded(events), fault.place) == (EVENTS[:2], "f:17")
    assert fault.reason.endswith("nothing after it in that document was read")
    events, [fault] = read(LINES + json.dumps(EVENTS * 2).replace('"c"', "oops") + "\n" + LINES)
    assert (decoded(events), fault.place) == (EVENTS + EVENTS[:2] + EVENTS, "f:4")
    assert events[-1].place == "f:7"


@pytest.mark.parametrize("layout", [(b"", b"\n", b""), (b"[", b",", b"]"), (b'{"events": [\n', b",\n", b"]}")])
def test_a_file_is_never_held_whole(tmp_path, layout, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES_HELD", 100_000)
    path, (start, between, end) = tmp_path / "large.json.gz", layout
    path.write_bytes(gzip.compress(start + between.join([b'{"padding": "%s"}' % (b"x" * 10_000)] * 3_000) + end, 1))
    tracemalloc.start()
    count = sum(1 for _ in read_events(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3_000
    assert peak < 3_000_000


def test_folder_is_searched_for_json_but_not_for_hidden_files(tmp_path):
    for name in ("b.JSON", "day/a.ndjson.gz", "notes.md", ".git/c.json", "._b.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert event_files(tmp_path) == ([tmp_path / "b.JSON", tmp_path / "day/a.ndjson.gz"], [tmp_path / "notes.md"])


def test_a_damaged_file_never_yields_invalid_json(read):
    @seed(1)
    @settings(max_examples=200, deadline=None, database=None)
    @given(st.sampled_from(list(FORMS.values())), st.integers(0, 300), st.integers(0, 9), st.text('{}[]",:\n\\x'))
    def check(text, at, removed, added):
        events, faults = read(text[:at] + added + text[at + removed :])
        assert len(decoded(events)) + len(faults) > 0

    check()
