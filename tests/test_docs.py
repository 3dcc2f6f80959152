"""The manual's links lead somewhere, and its index leads to every page."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted(ROOT.glob("docs/**/*.md"))
INDEX = ROOT / "docs/README.md"


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    slugs = [
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.+)", prose(page))
    ]
    repeats = [slugs[:place].count(slug) for place, slug in enumerate(slugs)]
    return {f"{slug}-{n}" if n else slug for slug, n in zip(slugs, repeats, strict=True)}


def links(page):
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield target, (page.parent / path).resolve() if path else page, anchor


def broken(page):
    return [
        target
        for target, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n```\n# d\n```\n[1](#a-b-c) [2](page.md#d) [3](gone.md)\n")

    assert broken(page) == ["page.md#d", "gone.md"]


def test_the_index_lists_every_page():
    listed = {file for _, file, _ in [*links(README), *links(INDEX)]}

    assert [page.name for page in PAGES if page.resolve() not in listed] == []
