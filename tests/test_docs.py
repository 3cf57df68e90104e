"""The manual's links lead somewhere, and its commands and scripts exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from ellipselex_ui.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = typer.main.get_command(app).commands

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link or image."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def command_lines(page):
    """The words after `ellipselex`, in shell blocks and in code within the text."""
    blocks = [code for language, code in BLOCK.findall(page.read_text("utf-8")) if language == "sh"]
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines() + re.findall(r"`([^`]+)`", prose(page))
    for line in lines:
        if found := re.search(r"(?:^|&& )(?:\S*/)?ellipselex ([^&|]*)", line, re.DOTALL):
            yield shlex.split(found[1], comments=True)


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES[2:]} <= {to for to, _ in links(PAGES[0])}


@each_page
def test_commands_and_their_options_exist(page):
    for name, *words in filter(None, command_lines(page)):
        if name not in ("--help", "--version"):
            known = {option for each in COMMANDS[name].params for option in (*each.opts, *each.secondary_opts)}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known | {"--help"}, name


def test_every_command_has_an_example():
    assert {words[0] for page in PAGES for words in command_lines(page) if words} >= set(COMMANDS)


@each_page
def test_benchmarks_exist(page):
    """Results names some without their folder."""
    pattern = r"(?:benchmarks/|`)(\w+\.py)\b" if page.name == "results.md" else r"benchmarks/(\w+\.py)\b"
    names = re.findall(pattern, page.read_text("utf-8"))
    assert [name for name in names if not (ROOT / "benchmarks" / name).is_file()] == []
