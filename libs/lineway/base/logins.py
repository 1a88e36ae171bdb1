"""Keeps the personal tokens that `lineway login` got, one for each server, in files that only their user can read."""

import os
from pathlib import Path
from urllib.parse import quote

import click


def login_file(url: str) -> Path:
    return Path(click.get_app_dir("lineway")) / "logins" / quote(url, safe="")


def saved_token(url: str) -> str | None:
    path = login_file(url)
    # A container's user may have no right to enter the home folder, and Path.exists would raise that.
    return path.read_text().strip() if os.access(path, os.R_OK) else None


def save_token(url: str, token: str) -> None:
    path = login_file(url)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(token)
