"""The commands of the README and the manual run, and write the files that they name."""

import re
from itertools import filterfalse, zip_longest

import pytest
from elsewhere import ROWS, line_to_run
from harness import ROOT, strict_json
from pages import PAGES, blocks_in, blocks_of, commands_of
from reader import Reader
from servers import SIMULATOR_WITH_A_LIMIT

GUIDE = "docs/guide.md"


def is_slow(page):
    return any(re.match("throng (sweep|search)", each.text) for each in commands_of(page))


def runs_anything(page):
    return any(each.language != "sh" or line_to_run(each) for each in commands_of(page))


def other_pages():
    """Each pytest process begins with two tests in a row, of which only one should be slow."""
    pages = [page for page in PAGES if page != GUIDE and runs_anything(page)]
    pairs = zip_longest(filterfalse(is_slow, pages), filter(is_slow, pages))
    return [page for pair in pairs for page in pair if page]


def test_the_guide_leads_to_users_and_their_cost(desk):
    assert f"`throng sim {SIMULATOR_WITH_A_LIMIT}`" in (ROOT / GUIDE).read_text()
    reader = Reader(desk)
    reader.follow(blocks_of(GUIDE))
    best = strict_json((desk.folder / "capacity.json").read_text())["search"]["highest_passing"]
    # A reply takes a second, so a few users beyond the 32 slots wait too long for one.
    assert 20 <= best["users"] < 64
    cost = 2.50 / 3600 / best["output_tokens_per_s"] * 1e6
    assert abs(best["cost_per_million_output_tokens"] / cost - 1) < 1e-9
    assert re.search(rf"Capacity {best['users']} users .* A user costs", " ".join(reader.printed))


@pytest.mark.parametrize("page", other_pages())
def test_page(desk, page):
    Reader(desk).follow(blocks_of(page))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.pattern)
def test_an_exception_is_still_needed(row):
    assert any(re.search(row.pattern, each.text) for page in PAGES for each in commands_of(page))
    assert row.tested_in is None or (ROOT / row.tested_in).exists()


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```sh\nthrong run -H http://127.0.0.1:8000 \\\n  --no-such-flag\n```", "exit 2"),
        ("```console\n$ throng report missing.throng\n```", "exit 2"),
        ("    throng sim --ttft soon", "ended without printing"),
        ("```python\nprint(0.0)\n```", "no figure"),
        ("```lua\nself.llm:no_such_call()\n```", "exit 1"),
        ("```sh\nother-program --help\n```", "has no row"),
        ("```bash\nthrong --version\n```", "write a block"),
        ("```\nthrong run -H URL\n```", "mark as"),
    ],
)
def test_a_wrong_page_fails(desk, markdown, complaint):
    with pytest.raises(AssertionError, match=complaint):
        Reader(desk).follow(list(blocks_in("made-up.md", markdown)))
