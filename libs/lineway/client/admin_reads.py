"""The reads of Lineway's own state and configuration. Many of them need the scope `admin`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from lineway.client import replies
from lineway.client.connection import Connection, Time
from lineway.client.joining import join_lists

_AUDIT_PAGE_SIZE = 10_000


class AdminReads(Connection):
    def status(self) -> replies.Status:
        """Count what is pending, lost, dead-lettered and unresolved."""
        return self._get(replies.Status, "/status")

    def wait(self) -> replies.CaughtUp:
        """Wait up to 45 s until reads show every event that was acknowledged before this call."""
        return self._get(replies.CaughtUp, "/status/wait")

    def feed(self, after: int = 0, *, limit: int = 1000, wait: float = 0) -> replies.Feed:
        """Return the next changes, waiting up to `wait` seconds for one. Pass the reply's `position` as `after`."""
        return self._get(replies.Feed, "/feed", after=after, limit=limit, wait=wait)

    def losses(self) -> replies.Losses:
        """List the events that Kafka dropped unread."""
        return self._get(replies.Losses, "/losses")

    def dead_letters(self, *, limit: int | None = None) -> replies.LetterPage:
        """List the events that could not be processed, newest first."""
        pages = self._sized_pages(replies.LetterPage, "/dead-letters", "items", limit, "after")
        return join_lists(list(pages), "items")

    def dead_letter(self, letter_id: str) -> replies.WholeLetter:
        """Return a dead letter with its event."""
        return self._get(replies.WholeLetter, f"/dead-letters/{quote(letter_id, safe='')}")

    def archive(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        namespace: str | None = None,
        pipeline: str | None = None,
        run: str | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Stream the stored OpenLineage events."""
        lines = self._lines("/archive", since=since, until=until, namespace=namespace, pipeline=pipeline, run=run)
        return map(msgspec.json.decode, lines)

    def explain(self, namespace: str, name: str, *, job_namespace: str = "") -> replies.Explanation:
        """Return each step from a dataset's namespace and name to its asset."""
        return self._get(replies.Explanation, "/explain", namespace=namespace, name=name, jobNamespace=job_namespace)

    def unresolved(self, *, limit: int = 10_000) -> replies.Unresolved:
        """List the datasets that are no asset, and the namespaces that have no service."""
        return self._get(replies.Unresolved, "/unresolved", limit=limit)

    def settings(self) -> replies.LineageSettings:
        """Return the mappings and other rules for names."""
        return self._get(replies.SettingsDocument, "/system/settings/openLineageSettings").config_value

    def services(self) -> replies.Services:
        """List the services in the catalog."""
        return self._get(replies.Services, "/catalog/services")

    def corrections(self, asset: str | None = None) -> list[replies.Correction]:
        """List the corrections in force, or only those of an asset and its edges."""
        return self._get(list[replies.Correction], "/corrections", asset=asset)

    def restrictions(self) -> replies.StoredRestrictions:
        """List the patterns of assets that only some groups may see."""
        return self._get(replies.StoredRestrictions, "/restrictions")

    def channels(self) -> list[replies.Channel]:
        """List the places that messages go to."""
        return self._get(list[replies.Channel], "/channels")

    def watches(self) -> list[replies.Watch]:
        """List what each channel is told about."""
        return self._get(list[replies.Watch], "/watches")

    def publishing(self) -> replies.Publishing:
        """Tell how far publishing to OpenMetadata has got."""
        return self._get(replies.Publishing, "/publishing")

    def spark_config(
        self,
        format: str = "pyspark",
        *,
        url: str | None = None,
        spark: str | None = None,
        scala: str | None = None,
        namespace: str | None = None,
    ) -> replies.SparkConfig:
        """Return the settings that point a Spark job at Lineway."""
        return self._get(
            replies.SparkConfig, "/spark-config", format=format, url=url, spark=spark, scala=scala, namespace=namespace
        )

    def first_event(self, token: str) -> replies.FirstEvent:
        """Return whether the token with this id has lately sent an event."""
        return self._get(replies.FirstEvent, "/first-event", token=token)

    def rights(self) -> replies.Rights:
        """Return the caller's own name, scopes and groups."""
        return self._get(replies.Rights, "/tokens/self")

    def tokens(self) -> list[replies.TokenInfo]:
        """List all tokens, without their text."""
        return self._get(list[replies.TokenInfo], "/tokens")

    def personal_tokens(self) -> list[replies.TokenInfo]:
        """List the tokens that the caller, who must be a person, has made."""
        return self._get(list[replies.TokenInfo], "/personal-tokens")

    def people(self) -> list[replies.Person]:
        """List who has signed in."""
        return self._get(list[replies.Person], "/people")

    def audit(
        self, *, action: str | None = None, actor: str | None = None, limit: int | None = None
    ) -> list[replies.AuditEntry]:
        """List what admins have changed, newest first. `action` matches the start of an action, such as `token`."""
        entries: list[replies.AuditEntry] = []
        while True:
            size = _AUDIT_PAGE_SIZE if limit is None else min(_AUDIT_PAGE_SIZE, limit - len(entries))
            before = entries[-1].id if entries else None
            page = self._get(list[replies.AuditEntry], "/audit", action=action, actor=actor, before=before, limit=size)
            entries += page
            if len(page) < size or len(entries) == limit:
                return entries
