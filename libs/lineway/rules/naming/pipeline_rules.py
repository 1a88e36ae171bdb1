"""Applies the setting `pipelineRules`, which gives one name to all the pipelines that a pattern matches."""

from collections.abc import Mapping

from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.pipelines import MANUAL
from lineway.rules.naming.settings import SCOPE_MARK


class PipelineRules:
    """A key is a pattern for the name, optionally followed by `#` and the job namespace to which it is confined."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._names = dict(rules)
        self._patterns = GlobIndex(key for key in rules if "*" in key and SCOPE_MARK not in key)
        self._scoped_patterns = GlobIndex(key for key in rules if "*" in key and SCOPE_MARK in key)

    def __bool__(self) -> bool:
        return bool(self._names)

    def name_for(self, namespace: str, name: str) -> str | None:
        """A rule with a namespace goes first, then one with no `*`, then the one with the most other characters."""
        if not self._names or (namespace, name) == MANUAL[1:]:
            return None
        for text, patterns in ((f"{name}{SCOPE_MARK}{namespace}", self._scoped_patterns), (name, self._patterns)):
            matches = [text] if text in self._names else patterns.matching(text)
            if best := max(matches, key=lambda key: (len(key) - key.count("*"), key), default=None):
                return self._names[best]
        return None
