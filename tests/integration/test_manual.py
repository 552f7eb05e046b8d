"""The links between the project's Markdown pages."""

import re
from urllib.parse import unquote

from harness import build

FOLDERS = ("client", "deploy", "docs", "proto", "server", "tests")


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(page):
    dead = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(link)
    return dead


def test_every_relative_link_and_anchor_resolves():
    pages = [*build.ROOT.glob("*.md")]
    pages += [page for folder in FOLDERS for page in (build.ROOT / folder).rglob("*.md")]
    assert build.ROOT / "docs" / "runbook.md" in pages
    assert [(str(page), link) for page in pages for link in dead_links(page)] == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n[a](#its-here) [b](#gone) [c](gone.md) [d](page.md#its-here)\n")
    assert dead_links(page) == ["#gone", "gone.md"]
