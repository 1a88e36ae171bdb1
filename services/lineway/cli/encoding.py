"""Lets commands print where the locale cannot encode every character."""

import codecs
import io
import sys

_HANDLER = "lineway.plain"
_PLAIN = {"→": "->", "…": "...", "─": "-", "│": "|", "├": "|", "└": "`"}


def tolerate_any_locale() -> None:
    """From now on, lines and arrows that the output cannot encode are drawn in ASCII, and other text is escaped."""
    codecs.register_error(_HANDLER, _replace)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def _replace(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_PLAIN.get(each) or ascii(each)[1:-1] for each in error.object[error.start : error.end]), error.end
