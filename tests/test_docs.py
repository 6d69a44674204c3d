"""The manual's commands, links and test names are real."""

import re
import shlex
from pathlib import Path

import pytest

from impasto.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text()
    for line in re.findall(r"^impasto (.*)", text, re.MULTILINE):
        words = shlex.split(line, comments=True)
        command, *_ = app.parse_args(words, exit_on_error=False, print_error=False)
        assert command.__name__ == words[0]
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.is_file()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_papers_table_names_tests_that_exist():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/papers.md").read_text()))
    code = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    assert len(named) > 15 and named <= set(re.findall(r"def (test_\w+)", code))
