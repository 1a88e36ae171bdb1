"""The indexes give what a plain scan of every rule gives."""

import gc
import weakref
from fnmatch import fnmatchcase
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from lineway.rules.naming.addresses import address_of, catalog_address, leaf_of
from lineway.rules.naming.compiled import PathRules, compiled
from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.services import Service, Services
from lineway.rules.naming.settings import LineageSettings, NamingRules

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def words(alphabet, longest, shortest=0):
    return ["".join(each) for size in range(shortest, longest + 1) for each in product(alphabet, repeat=size)]


def some(items, at_most=30):
    return st.lists(st.sampled_from(items), max_size=at_most)


def rules_of(**values):
    return NamingRules(settings=LineageSettings(**values))


def test_every_short_glob_against_every_short_text():
    globs = [glob for glob in words("ab*", 6) if "*" in glob]
    index = GlobIndex(globs)
    for text in words("ab", 5):
        assert sorted(index.matching(text)) == sorted(glob for glob in globs if fnmatchcase(text, glob))


def test_only_the_star_is_a_wildcard():
    index = GlobIndex(["[ab]*", "?*", ".*", "*\n"])
    assert [list(index.matching(text)) for text in ["a", "[ab]c", "?", "a\nb\n"]] == [[], ["[ab]*"], ["?*"], ["*\n"]]


PATH_GLOBS = ["/".join(each) for depth in (1, 2, 3) for each in product(["a", "b", "*", "a*", "*b"], repeat=depth)]
PATHS = ["".join(f"/{part}" for part in each) for depth in range(4) for each in product(["a", "b", "ab"], repeat=depth)]


@seeded
@given(some([f"s3://{bucket}/{glob}" for bucket in "xy" for glob in PATH_GLOBS if "*" in glob]))
def test_the_first_path_rule_that_matches_applies(texts):
    def covers(rule, uri):
        globs, segments = rule.split("/"), uri.split("/")
        return len(segments) >= len(globs) and all(map(fnmatchcase, segments, globs))

    rules = PathRules(texts)
    for path in PATHS:
        found = rules.first_match("s3://x", path)
        assert (found and found.text) == next((text for text in texts if covers(text, f"s3://x{path}")), None)


KEYS = [f"x://{host}{scope}" for host in words("ab*", 3) for scope in ["", "#a", "#*"] if "*" in host]


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(["one", "two"]), max_size=12))
def test_the_glob_key_with_the_most_literal_text_gives_the_service(mapping):
    services = Services(rules_of(namespace_to_service_mapping=mapping))
    for host, scope in product(words("ab", 3, 1), ["", "a", "b"]):
        namespace = f"x://{host}"
        scoped = f"{namespace}#{scope}" if scope else namespace
        lengths = {
            key: len(key.replace("*", "")) for key in mapping if fnmatchcase(scoped if "#" in key else namespace, key)
        }
        best = sorted(key for key, length in lengths.items() if length == max(lengths.values()))
        names = tuple(sorted({mapping[key] for key in best}))
        expected = (
            Service(names[0], "glob key", best[0]) if len(names) == 1 else Service(namespace, "unmapped", "", names)
        )
        assert services.of(namespace, scope) == expected


ALIASES = st.dictionaries(
    st.sampled_from([f"old.d.{schema}.{table}" for schema in "st" for table in "aBc"]),
    st.sampled_from([f"new.d.s.{table}" for table in "axY"]),
)


@seeded
@given(ALIASES, some([f"d.s.{table}" for table in "AXy"]))
def test_the_leaves_of_an_address_find_every_catalog_entry_that_its_alias_needs(aliases, tables):
    rules = rules_of(table_aliases=aliases)
    catalog = [catalog_address("table", "new", table) for table in tables]
    for name in [f"d.{schema}.{table}" for schema in "st" for table in "Abcd"]:
        address = address_of("old", name)
        knows_all, knows_leaves, knows_none = Namer(rules), Namer(rules), Namer(rules)
        knows_all.learn(catalog)
        knows_leaves.learn(entry for entry in catalog if entry.leaf in knows_leaves.leaves([address]))
        identity = knows_all.identify(address)
        assert knows_leaves.identify(address) == identity
        if identity != knows_none.identify(address):
            assert address.leaf in knows_none.leaves_affected_by({leaf_of(identity.parts[-1])})


def test_an_address_asks_the_catalog_only_about_its_own_aliases():
    namer = Namer(rules_of(table_aliases={f"old.d.s.a{number}": f"new.d.s.b{number}" for number in range(100)}))
    assert namer.leaves([address_of("old", "d.s.a7")]) == {leaf_of("a7"), leaf_of("b7")}


def test_indexes_are_built_once_for_each_rules_object_and_end_with_it():
    rules = rules_of(path_rules=["s3://x/a/*"])
    assert compiled(rules) is compiled(rules)
    changed = rules.model_copy(update={"settings": LineageSettings()})
    assert compiled(changed).path_rules.first_match("s3://x", "/a/b") is None
    index = weakref.ref(compiled(rules).path_rules)
    del rules
    gc.collect()
    assert index() is None
