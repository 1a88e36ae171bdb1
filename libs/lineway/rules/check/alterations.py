"""Reads the actions of ALTER TABLE. Lineage passes over most of them, and sqlglot parses only some dialects' forms."""

import re
from collections.abc import Iterator

from sqlglot import exp

from lineway.rules.check.results import Change
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.names import spelling
from lineway.rules.sql.rewrites import NAME
from lineway.rules.sql.tokens import token_pattern

ALTER = re.compile(
    rf"alter (?:(?:foreign )?table|(?:materialized )?view)(?: if exists)?(?: only)? ({NAME}) (.*)", re.I | re.S
)
_NO_COLUMN = r"(?:constraint|primary key|foreign key|index|key|unique|check|exclude)\b"
_FORMS = {
    "harmless": rf"(?:add|drop|rename|alter|validate) {_NO_COLUMN}.*|(?:owner to|cluster (?:by|on)|comment|replica) .*"
    r"|(?:un|re)?set ?(?:\(|(?:tblproperties|options|tags?|comment|tablespace|(?:un)?logged)\b).*"
    rf"|(?:algorithm|lock|engine) ?=.*|(?:alter|modify) (?:column )?{NAME} "
    r"(?:(?:set|drop) (?:default|not null|statistics|storage|options|identity)|comment)\b.*",
    "rows": r"(?:add(?: if not exists)?|drop(?: if exists)?|attach|detach|truncate|exchange) partition\b.*"
    r"|(?:enable|disable|force|no force) row level security|set location .*",
    "list": r"(?P<verb>add|drop|modify)(?: columns?)?(?: if (?:not )?exists)? ?\((?P<items>.*)\)",
    "added": rf"add (?:column )?(?:if not exists )?(?P<column>{NAME})(?: .*)?",
    "dropped": rf"drop (?:column )?(?:if exists )?(?P<column>{NAME})(?: cascade| restrict)?",
    "renamed": rf"rename (?:column )?(?:if exists )?(?P<column>{NAME}) to (?P<to>{NAME})",
    "changed": rf"change (?:column )?(?P<column>{NAME}) (?P<to>{NAME}) (?P<type>.*)",
    "retyped": rf"(?:alter|modify) (?:column )?(?P<column>{NAME}) (?:(?:set data )?type |(?!set |drop |add ))"
    r"(?P<type>.*)",
}
_PATTERNS = {form: re.compile(pattern, re.I | re.S) for form, pattern in _FORMS.items()}
_PART = re.compile(r'(?>"[^"]*+")++|(?>`[^`]*+`)++|\[[^\]]*+\]|[^."`\[]++')
_VERB = re.compile(r"(?:add|drop|alter|modify|change|rename)\b", re.I)
_PLACE = re.compile(rf" (?:first|after {NAME})$", re.I)
_AFTER_TYPE = re.compile(r" (?:using|collate|not null|null|default|comment|after|first)\b", re.I)


def changes_of(actions: str, dialect: Dialect) -> list[Change]:
    """`actions` is what follows the table's name. An item with no verb goes on from the last, as in `DROP a, b`."""
    changes: list[Change] = []
    verb = ""
    for action in _items(actions, dialect):
        if found := _VERB.match(action):
            verb = found[0]
        elif verb and not any(_PATTERNS[form].fullmatch(action) for form in ("harmless", "rows")):
            action = f"{verb} {action}"
        changes += _action(action, dialect)
    return changes


def _action(action: str, dialect: Dialect, in_list: bool = False) -> Iterator[Change]:
    matches = ((form, pattern.fullmatch(action)) for form, pattern in _PATTERNS.items())
    form, found = next((each for each in matches if each[1]), ("", None))
    if found is None or (in_list and form == "list"):
        raise UnreadableError(f"This action is not understood: {action[:60]}")
    if form == "rows":
        yield Change("rows")
    elif form == "list":
        for item in _items(found["items"], dialect):
            yield from _action(f"{found['verb']} {item}", dialect, in_list=True)
    elif form == "added":
        yield Change("added", _name(found["column"], dialect), inserted=bool(_PLACE.search(action)))
    elif form == "dropped":
        yield Change("dropped", _name(found["column"], dialect))
    elif form != "harmless":
        column = _name(found["column"], dialect)
        if form != "renamed":
            yield Change("retyped", column, _AFTER_TYPE.split(found["type"], maxsplit=1)[0][:100])
        if form != "retyped" and (new := _name(found["to"], dialect)) != column:
            yield Change("renamed", column, new)


def _name(text: str, dialect: Dialect) -> str:
    """A struct's field is named by its path."""
    names = []
    for part in _PART.findall(text):
        quoted = part[0] in '"`['
        name = part[1:-1].replace(part[-1] * 2, part[-1]) if quoted else part
        names.append(spelling(exp.Identifier(this=name, quoted=quoted), dialect))
    return ".".join(names)


def _items(text: str, dialect: Dialect) -> Iterator[str]:
    """Splits at the commas that no bracket or quote holds."""
    depth = start = 0
    for match in token_pattern(dialect).finditer(text):
        token = match["other"]
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and not depth:
            yield text[start : match.start()].strip()
            start = match.end()
    yield text[start:].strip()
