"""What each released format's store held and published. These fixtures are made up, and must never be rewritten."""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from sitegen.store.database import MIGRATIONS
from tests.support import case, failure

FORMATS = [Path(__file__).parent / f"format_{number}" for number in range(1, len(MIGRATIONS) + 1)]
BASE_URL = "https://acme.example/widgets/"


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def released(request, hub, sitegen):
    hub.now = datetime(2026, 3, 5, 11, tzinfo=UTC)
    Path(".sitegen").mkdir()
    shutil.copy(request.param / "store.db", ".sitegen")
    sitegen("build", "--offline", "--strict", "--base-url", BASE_URL)
    return request.param


def destination(page):
    while moved := re.search(r'http-equiv="refresh" content="0; url=([^"]+)"', page.read_text("utf-8")):
        page = (page.parent / moved[1]).resolve()
    return page


def test_the_store_opens_whole(sitegen, released):
    assert sitegen.skip_list() == json.loads((released / "disabled-tests.json").read_bytes())
    for line in (released / "tests.jsonl").read_text("utf-8").splitlines():
        expected = json.loads(line)
        assert {key: sitegen.test(expected["name"])[key] for key in expected} == expected
    assert "The till is away" in sitegen.text(sitegen.test("test_pay")["url"])
    assert "OSError: no van" in sitegen.text("pulls/11")


def test_each_published_url_leads_to_its_subject(sitegen, released):
    for url, subject in json.loads((released / "urls.json").read_bytes()).items():
        text = destination(sitegen.site / url).read_text("utf-8").replace("<wbr>", "")
        assert subject in "".join(re.findall(r"<(?:title|h1)\b.*", text)), url


def test_its_history_goes_on(sitegen, released):
    sitegen.add_results(case("test_add", failure()))
    sitegen("build", "--offline")
    assert sitegen.test("test_add")["results"] == {"passed": 3, "failed": 4, "skipped": 0}
