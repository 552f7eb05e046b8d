"""The manual's links resolve, and its lists agree with the programs."""

import re
from urllib.parse import unquote

from harness import build, run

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
    pages = [page for page in pages if "node_modules" not in page.parts]
    assert build.ROOT / "docs" / "runbook.md" in pages
    assert [(str(page), link) for page in pages for link in dead_links(page)] == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n[a](#its-here) [b](#gone) [c](gone.md) [d](page.md#its-here)\n")
    assert dead_links(page) == ["#gone", "gone.md"]


def help_of(program):
    return run(build.program(program), "--help").stdout


def test_the_settings_reference_agrees_with_the_table():
    pattern = r"^  (\S+?)=(\S+)(?:  \(default: (.*)\))?\n +(.*)"
    table = re.findall(pattern, help_of("firnd"), re.M)
    page = (build.ROOT / "docs" / "settings.md").read_text().replace("\\|", "|")
    assert len(table) > 50
    assert re.findall(r"^\| `(\S+)` \| `(\S+)` \| (?:`(\S+)` )?\| (.*) \|$", page, re.M) == table


def manual_page(name):
    return (build.ROOT / "docs" / "man" / name).read_text().replace("\\-", "-")


def test_the_daemons_manual_page_has_every_flag():
    flags = re.findall(r"^  (--[\w-]+)", help_of("firnd"), re.M)
    described = re.findall(r"^\.TP\n\.BI? (--[\w-]+)", manual_page("firnd.8"), re.M)
    assert flags and sorted(described) == sorted(flags)


def test_the_clients_manual_page_has_every_command():
    overview = help_of("firn").split("Commands:")[1].split("\n\n")[0]
    commands = re.findall(r"^  ([a-z]+) ([a-z]*)", overview, re.M)
    assert commands
    for command, subcommand in commands:
        assert re.search(rf'^\.B\w? "?{command}\b.*{subcommand}', manual_page("firn.1"), re.M)
