from datetime import UTC, datetime, timedelta

import pytest

from lineway.rules.lineage.descriptions import Description
from lineway.rules.lineage.evidence import Column, Label, Profile
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.profile_terms import searchable_words, tag_lines
from lineway.rules.lineage.tags import PersonsTag, TagRules, names_of, own_tags, tag_name


def said(role, hour, **profile):
    time = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hour)
    return Description(role, 1, time, time, Profile(**profile))


@pytest.mark.parametrize(
    ("key", "value", "names"),
    [
        ("PII", None, ("pii",)),
        ("pii", "True", ("pii",)),
        ("bikes", "bikes", ("bikes",)),
        ("pii", "E-Mail", ("pii:e-mail", "pii")),
        (" pii : email ", None, ("pii:email", "pii")),
        ("pii", "False", ("pii:false",)),
        ("two\nlines", None, ("two lines",)),
    ],
)
def test_the_names_that_find_a_tag(key, value, names):
    assert names_of(tag_name(key, value)) == names
    assert tag_name(names[0]) == names[0]


def test_a_rule_matches_whole_names_in_any_case_and_the_last_part_of_a_field():
    rules = TagRules({"Email": "pii, contact", "*_phone": "pii:phone"})
    assert rules.tags_of("EMAIL") == rules.tags_of("rider.email") == ["contact", "pii"]
    assert rules.tags_of("home_phone") == ["pii:phone"]
    assert rules.tags_of("email_hash") == rules.tags_of("email.domain") == []
    assert rules.patterns_of("pii") == ["email", "*_phone"]


def test_a_job_that_lists_no_tags_leaves_those_of_the_catalog_and_a_reader_overrides_no_writer():
    descriptions = [
        said(Role.PERSON, 0, tags=[Label("pii", None, "EMAIL")]),
        said(Role.WRITER, 1, columns=[Column("email", "text")], tags=[Label("old")]),
        said(Role.WRITER, 2, tags=[]),
        said(Role.READER, 3, tags=[Label("wrong")]),
    ]
    assert own_tags(descriptions, TagRules({}), []) == [("pii", "email", "catalog")]


def test_a_stop_covers_fields_and_narrower_tags_but_not_what_a_person_gave():
    columns = [Column(name, "text") for name in ("home", "home.email", "homepage")]
    people = [PersonsTag("pii", "Home", stop=True), PersonsTag("pii", "home.email", stop=False)]
    found = own_tags([said(Role.WRITER, 0, columns=columns)], TagRules({"*": "pii:any"}), people)
    assert found == [("pii:any", "homepage", "rule"), ("pii", "home.email", "person")]


def test_a_profile_is_indexed_by_its_tags_and_words_or_not_at_all():
    profile = Profile([Column("id", "int", "Rider's id")], "All RIDERS", ["team:crm"], [Label("pii", "email", "id")])
    assert tag_lines(profile) == "pii\npii:email"
    assert searchable_words(profile) == "pii email team crm all riders rider s id"
    assert (tag_lines(Profile([Column("id")])), searchable_words(Profile([Column("id")]))) == (None, None)
