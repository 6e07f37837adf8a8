"""The manual's code runs, its links lead somewhere, and its lists are complete."""

import re
from pathlib import Path

import pytest

from warmer import Reason
from warmer_server.api.routes import ROUTES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = [
    "README.md",
    "docs/catalogs.md",
    "docs/searching.md",
    "docs/learning.md",
    "docs/sdk.md",
    "docs/algorithms.md",
]


@pytest.mark.parametrize("page", RUNNABLE)
def test_the_code_of_a_page_runs(server, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks).replace("localhost:50051", server.address), {})


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_api_page_lists_every_call_and_every_reason():
    text = (ROOT / "docs/api.md").read_text()
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| `([A-Z_]+)` \|", text, re.MULTILINE))
    assert listed == {reason.name: reason.code.name for reason in Reason}
    assert [call for calls in ROUTES.values() for call in calls if f"`{call}`" not in text] == []
