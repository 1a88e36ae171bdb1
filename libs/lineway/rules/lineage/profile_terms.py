"""Gives the terms by which a stored profile is found: its tags, and the words of its tags, owners and descriptions."""

import re

from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.tags import names_of, tag_name

_WORD = re.compile(r"[^\W_]+")
# These keep a profile's words within the size of a Postgres tsvector.
_WORD_LENGTH, _MAX_WORDS = 40, 5000


def words_in(text: str) -> list[str]:
    return [word[:_WORD_LENGTH] for word in _WORD.findall(text.lower())]


def tag_lines(profile: Profile) -> str | None:
    """Gives each name that finds one of the profile's tags, on a line of its own."""
    tags = (tag_name(label.key, label.value) for label in profile.tags or ())
    return "\n".join(sorted({name for tag in tags for name in names_of(tag) if name})) or None


def searchable_words(profile: Profile) -> str | None:
    texts = [*(tag_name(label.key, label.value) for label in profile.tags or ()), *(profile.owners or ())]
    texts += filter(None, [profile.description, *(column.description for column in profile.columns or ())])
    return " ".join(list(dict.fromkeys(words_in(" ".join(texts))))[:_MAX_WORDS]) or None
