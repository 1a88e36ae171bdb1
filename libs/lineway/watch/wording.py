"""Words a message for people. Names and errors come from producers, so they must stay text wherever they are shown."""

import re
from typing import Any

_LISTED, _LONGEST = 20, 300
# Chat services read these as mentions, links and markup, each in a way of its own. So they become look-alikes.
_LOOK_ALIKES = str.maketrans("<>[]*`&@", "\u2039\u203a\uff3b\uff3d\u2217\u02cb\uff06\uff20")
_LINK = re.compile(r"(?i)(?<=http)s?:(?=//)|(?<=www)\.")


def title_and_text(message: dict[str, Any], message_id: str) -> tuple[str, str]:
    """`data` has a `summary`, and perhaps `lines`. A problem's has a `cause` and what it `affects`."""
    data, cleared = message["data"], message["type"] == "problem.cleared"
    lines = list(data.get("lines", ()))
    if cause := data.get("cause"):
        lines += [("This is no longer so: " if cleared else "") + cause["reason"], f"Asset: {cause['asset']}"]
    if cause and (run := cause["run"]):
        lines += [f"Job: {run['job']}", f"Run: {run['namespace']} {run['runId']}"]
    if affected := data.get("affects", [])[:_LISTED]:
        lines += ["", "It affected:" if cleared else "It affects:"]
        lines += [" ".join(["-", each["asset"], *(f"({owner})" for owner in each["owners"])]) for each in affected]
        if more := data["affectedCount"] - len(affected):
            lines.append(f"and {more:,} more")
    lines += ["", f"Message {message_id}"]
    return as_text(("Cleared: " if cleared else "") + data["summary"]), "\n".join(map(as_text, lines))


def as_text(line: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in line[:_LONGEST])
    return _LINK.sub("\\g<0>\u200b", printable.translate(_LOOK_ALIKES))
