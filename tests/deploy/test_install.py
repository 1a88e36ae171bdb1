"""Lineway installed outside the checkout, from the files that the image is built from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.up import Up

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """What the Dockerfile copies, less what is built, as a repository."""
    folder = tmp_path_factory.mktemp("source")
    lines = [line.split() for line in (ROOT / "deploy/Dockerfile").read_text().splitlines()]
    copied = [path for words in lines if words[:1] == ["COPY"] and "--from" not in words[1] for path in words[1:-1]]
    assert {f"!{path}" for path in copied} <= set((ROOT / ".dockerignore").read_text().splitlines())
    for path in copied:
        if (ROOT / path).is_dir():
            shutil.copytree(
                ROOT / path, folder / path, ignore=shutil.ignore_patterns("__pycache__", "node_modules", "ui")
            )
        else:
            shutil.copy(ROOT / path, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Source"]):
        subprocess.run([*git, *command], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(("origin", "options"), [("wheel", ["--kafka"]), ("git", [])])
def test_an_installed_copy_runs(source, tmp_path, origin, options):
    if origin == "wheel":
        subprocess.run([*UV, "build", "--wheel", "--out-dir", tmp_path, source], check=True)
    package = next(tmp_path.glob("*.whl")) if origin == "wheel" else f"git+{source.as_uri()}"
    venv = tmp_path / "venv"
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*UV, "pip", "install", "-p", venv, "-c", source / "constraints.txt", package], check=True)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    with Up(tmp_path / "data", "--demo", *options, command=[venv / "bin/lineway"], **outside) as up:
        assert len(up.lineway.export("asset")) == 29
        assert "<script" in up.lineway.http.get("/").text
