import html
import re
import subprocess
import sys
import urllib.error
import urllib.request
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import pytest

from tests.support import case, disabled, failure, fenced, flake, traceback

ATOM = "{http://www.w3.org/2005/Atom}"


def dead_links(site):
    dead = []
    for page in site.rglob("*.html"):
        for link in re.findall(r'(?:href|src|action)="([^"]*)"', page.read_text("utf-8")):
            url = urlsplit(html.unescape(link))
            target = page.parent / unquote(url.path) if url.path else page
            if not url.scheme and not (
                target.is_file() and f'id="{url.fragment}' in target.read_text("utf-8") + 'id="'
            ):
                dead.append((page, link))
    return dead


def first_view(sitegen, url):
    assets = sum(
        (sitegen.site / "assets" / name).stat().st_size for name in ("site.css", "site.js", "icon.svg")
    )
    return assets + len(sitegen.html(url).encode())


def test_no_internal_link_of_the_demo_is_dead(sitegen):
    sitegen("demo")
    assert dead_links(sitegen.site) == []


def test_a_monstrous_test_still_opens_quickly_and_loses_nothing(hub, sitegen):
    frames = '  File "/ci/a.py", line 1, in f\n    g("<<<>>>")\n' * 1200
    body = "".join(fenced(f"{frames[:20_000]}\nOSError: fault {letter * 9}") + "\n" for letter in "ghijklmn")
    issue = hub.issue(disabled("test_add"), f"{body}cc " + " ".join(f"@dev-{n}" for n in range(300)))
    for number in range(200):
        issue.comment(f"remark-{number}. " + "<&> " * 500)
    for number in range(150):
        hub.issue(disabled(f"test_{number}_" + "x" * 190), fenced(traceback(f"E{number}Error: {'y' * 300}")))
    sitegen("build")
    url = sitegen.test("test_add")["url"]
    assert (first_view(sitegen, url) < 50_000, first_view(sitegen, "") < 200_000) == (True, True)
    assert 'href="in.full/index.html"' in sitegen.html(url)
    assert all(f"remark-{number}." in sitegen.html(f"{url}in.full") for number in range(200))
    assert dead_links(sitegen.site) == []


def test_project_frames_link_to_source_and_library_frames_fold(hub, sitegen):
    error = '  File "/env/site-packages/money/a.py", line 7, in add\n    x\nOSError: no till'
    sitegen.add_results(case("test_total", failure(error)), commit="abc123")
    sitegen("build")
    page = sitegen.html(sitegen.test("test_total")["url"])
    assert 'href="https://github.com/acme/widgets/blob/abc123/shop/cart.py#L40"' in page
    assert "<summary>1 library frame</summary>" in page


def test_the_new_issue_link_files_a_disable_that_is_read_back(hub, sitegen):
    sitegen.add_results(case("test_add[a b]", flake()), platform="windows")
    sitegen("build")
    [link] = re.findall(r'href="([^"]*/issues/new[^"]*)"', sitegen.html(sitegen.tests()[0]["url"]))
    fields = parse_qs(urlsplit(html.unescape(link)).query)
    hub.issue(fields["title"][0], fields["body"][0])
    sitegen("build")
    assert [(test["status"], test["platforms"]) for test in sitegen.tests()] == [("disabled", ["windows"])]


def test_feeds_keep_their_ids_and_badges_keep_telling_the_truth(hub, sitegen):
    def entries(path):
        found = ElementTree.parse(sitegen.site / path).findall(f"{ATOM}entry")
        return [(entry.findtext(f"{ATOM}title"), entry.findtext(f"{ATOM}id")) for entry in found]

    issue = hub.issue(disabled("test_add"), "cc @dev-a")
    sitegen("build", "--base-url", "https://example.com/w")
    [first], url = entries("feed.xml"), sitegen.test("test_add")["url"]
    badge = sitegen.site / url / "badge.svg"
    assert "disabled: no verdict yet" in badge.read_text()
    assert f"<loc>https://example.com/w/{url}</loc>" in (sitegen.site / "sitemap.xml").read_text()
    hub.advance(days=1)
    issue.close()
    sitegen("build")
    assert entries("owners/dev-a/feed.xml") == entries("feed.xml")
    assert (entries("feed.xml")[0][0], entries("feed.xml")[1]) == ("Re-enabled: test_add", first)
    assert "re-enabled" in badge.read_text()
    assert "disabled tests: 0" in (sitegen.site / "badge.svg").read_text()


def test_a_projects_pages_notes_template_and_styles(hub, sitegen):
    hub.issue(disabled("test_add"), fenced(traceback("OSError: no till")))
    sitegen("build")
    test = sitegen.test("test_add")
    sitegen.write("content/rota.md", "# On call\nAsk in the channel.")
    sitegen.write("content/a.md", "---\ntest: test_cart.py::TestCart::test_add\n---\nNeeds a real till.")
    sitegen.write("content/b.md", f"---\nsignature: '{test['signatures'][0]}'\n---\nThe vendor knows.")
    sitegen.write("content/c.md", "---\ntest: test_typo\n---\nLost.")
    sitegen.write("content/custom.css", "body { margin: 1px }")
    sitegen.write(
        "content/templates/jobs.html", '{% extends "sitegen/jobs.html" %}{% block main %}Ours{% endblock %}'
    )
    assert "c.md" in sitegen("build").stderr
    assert "Needs a real till." in sitegen.text(test["url"])
    assert "The vendor knows." in sitegen.text(f"signatures/{test['signatures'][0]}")
    assert "On call" in sitegen.text("jobs").partition("Ours")[0]
    assert "assets/custom.css" in sitegen.html("")
    before = sitegen.files()
    sitegen("build", "--strict", exit_code=1)
    sitegen.write("content/templates/jobs.html", "{% if %}")
    assert "jobs.html, line 1" in sitegen("build", exit_code=2).stderr
    assert sitegen.files() == before


def test_old_data_is_said_to_be_old(hub, sitegen):
    sitegen("build")
    assert " hidden>This data is old" in sitegen.html("")
    hub.advance(days=2)
    sitegen("build", "--offline")
    assert '">This data is old' in sitegen.html("")


def test_serve_rebuilds_when_content_changes_and_survives_a_mistake(sitegen):
    sitegen("sync")
    command = [sys.executable, "-m", "sitegen", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http://127\S+", line) for line in server.stdout)))[0]
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.urlopen(f"{address}news/")
            for text, reply in (("---\norder: x\n---\n", "error: "), ("Fresh words", "Rebuilt")):
                sitegen.write("content/news.md", text)
                assert any(reply in line for line in server.stdout)
            assert b"Fresh words" in urllib.request.urlopen(f"{address}news/").read()
        finally:
            server.terminate()
    assert not sitegen.site.exists()


def test_a_template_that_uses_an_unknown_name_stops_the_build(sitegen):
    sitegen.write("content/templates/owners.html", "{{ site_title }}")
    assert "owners.html failed: 'site_title' is undefined" in sitegen("build", exit_code=2).stderr


def test_a_disabled_test_offers_no_second_issue(hub, sitegen):
    hub.issue(disabled("test_add"))
    sitegen("build")
    assert "issues/new" not in sitegen.html(sitegen.test("test_add")["url"])


def test_a_cc_line_says_whom_it_leaves_out(hub, sitegen):
    hub.issue(disabled("test_add"), "cc " + " ".join(f"@dev-{n}" for n in range(53)))
    sitegen("build")
    assert "This leaves out 3 more" in sitegen.text("owners/dev-0/")


@pytest.mark.parametrize("written", ["#1", '"#1"', "1", "\n  - #1"])
def test_a_note_can_name_its_test_by_the_issue(hub, sitegen, written):
    hub.issue(disabled("test_add"))
    sitegen.write("content/why.md", f"---\ntest: {written}\n---\nAsk the till team.\n")
    assert "warning" not in sitegen("build").stderr
    assert "Ask the till team." in sitegen.text(sitegen.test("test_add")["url"])
    assert not (sitegen.site / "why").exists()


def test_mistakes_in_the_content_get_warnings(sitegen):
    sitegen.write("content/blank.md", "---\ntest:\n---\nAsk the till team.\n")
    sitegen.write(
        "content/about.md",
        "![a](lost.png) [b](/owner/) [c](/owners/) [d](gone.md) [e](#top) [f](https://e.example/x)",
    )
    sitegen.write("content/templates/overveiw.html", "{% include 'part.html' %}")
    sitegen.write("content/templates/part.html", "")
    warnings = " ".join(sitegen("build").stderr.split()).split("warning: ")[1:]
    expected = ["lost.png", "/owner/", "gone.md", "Did you mean overview.html?", "blank.md"]
    assert [words in warning for words, warning in zip(expected, warnings, strict=True)] == [True] * 5
    assert not (sitegen.site / "blank").exists()


def test_a_page_without_a_command_says_why(hub, sitegen):
    hub.issue(disabled("test_add"))
    sitegen("build")
    page = sitegen.text(sitegen.test("test_add")["url"])
    assert "no command to run it, because nothing names its file" in page
    assert "git grep -nwF -e 'class TestCart' -e 'def test_add'" in page
