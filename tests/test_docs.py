"""The manual's links lead somewhere, and the commands and variables that it names exist."""

import re
import shlex
from pathlib import Path
from typing import get_args

import click
import pytest
from markdown_it import MarkdownIt

from lineway.admin import corrections
from lineway.base.config import Config, KafkaConfig, OidcConfig
from lineway.cli.main import cli
from lineway.rules.lineage.gaps import GapKind

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline_tokens_of(page):
    return [child for token in tokens_of(page) for child in token.children or []]


def anchors_of(page):
    tokens = tokens_of(page)
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_of(page):
    spans = [token.content for token in inline_tokens_of(page) if token.type == "code_inline"]
    blocks = [token.content.replace("\\\n", "") for token in tokens_of(page) if token.info == "sh"]
    return re.findall(r"^lineway (.*)", "\n".join(spans + blocks), re.M)


def unknown_words(line):
    command, words = cli, shlex.split(line, comments=True)
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name = words.pop(0)
        if not (command := command.get_command(click.Context(command), name)):
            return [name]
    options = {name for parameter in command.params for name in parameter.opts} | {"--help", "--"}
    return [word for word in words if word.startswith("--") and word not in options]


@pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in inline_tokens_of(page)]
    for link in (link for link in links if link and "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_every_command_and_option_exists():
    lines = [line for page in MANUAL for line in commands_of(page)]
    assert len(lines) > 100
    assert {line: unknown for line in lines if (unknown := unknown_words(line))} == {}


def test_every_kind_of_gap_and_correction_is_documented():
    text = "".join(page.read_text() for page in MANUAL)
    assert [kind for kind in (*GapKind, *get_args(corrections.Kind)) if f"`{kind}" not in text] == []


def test_every_variable_is_documented():
    text = "".join(page.read_text() for page in MANUAL)
    for config in (Config, KafkaConfig, OidcConfig):
        names = {name.upper() for name in config.model_fields} - {"KAFKA", "OIDC"}
        # A table may leave out the part that its variables share.
        assert [name for name in names if not re.search(rf"[`_]{re.sub('^(SASL|SSL)_', '', name)}\b", text)] == []
