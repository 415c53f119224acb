"""Whole sites agree with themselves."""

import html
import re
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.worlds import ci_without_issues, everything, issues_without_ci, marks_alone
from tests.support import visible_text

STATUS_WORDS = {"enabled": ("re-enabled", "closed"), "untracked": ("no issue",)}
# Links that promise so many rows.
COUNTED = [
    r'<a href="(?P<url>[^"]*tests/index[^"]*)"><b>(?P<count>\d+)</b>',
    r'<a href="(?P<url>[^"]*)">See all (?P<count>\d+)',
    r'<a href="(?P<url>[^"]*)">[^<]*</a></th><td><svg.*?</svg></td><td>(?P<count>\d+)',
    r'<a href="(?P<url>[^"]*)">All causes \((?P<count>\d+)',
    r'<a href="(?P<url>[^"]*audit/index.html)"><b>(?P<count>\d+)',
    r'<a href="(?P<url>[^"]*)">@[^<]*</a><p>(?P<count>\d+) tests? listed',
    r'<a href="(?P<url>\?[^"]*)">(?P<count>\d+) tests? whose',
    r'<a href="(?P<url>[^"]*signatures/index.html)"><b>(?P<count>\d+)',
    r'href="(?P<url>[^"]*signatures/\w+/index.html)">.*</a>\n.*\n<p>\d+ of its (?P<count>\d+) test',
]


def dead_links(pages):
    for address, text in pages.items():
        for link in re.findall(r'(?:href|src)="([^"]*)"', text):
            target = urlsplit(urljoin(address, html.unescape(link)))
            if target.scheme == "file":
                other = pages.get(target._replace(query="", fragment="").geturl())
                has_anchor = not target.fragment or f'id="{target.fragment}"' in (other or "")
                if link == "#" or not (has_anchor and Path(unquote(target.path)).is_file()):
                    yield address, link


def rows_at(page, address):
    """As a reader gets them, on all pages of the list."""
    page.goto(address)
    if "?" in address:
        expect(page.locator("#count")).not_to_be_empty()
        while (more := page.get_by_role("button", name="Show more")).is_visible():
            more.click()
        return page.locator("#found-tests > li").all_text_contents()
    lists = "main > .rows" if re.search("audit|signatures/index", address) else "main ul.rows:last-of-type"
    lists = "#tests + .rows" if re.search(r"signatures/\w{12}/", address) else lists
    rows = page.locator(f":is({lists}) > li").all_text_contents()
    following = page.locator("a[rel=next]")
    return rows + (
        rows_at(page, urljoin(address, following.get_attribute("href"))) if following.count() else []
    )


def finds(page, query, test):
    page.get_by_label("Search tests").fill(query)
    expect(page.locator(f'#found a[href$="{test["url"]}index.html"]'), query).to_have_count(1)


@pytest.mark.parametrize("world", [issues_without_ci, ci_without_issues, marks_alone, everything])
def test_a_whole_site(sitegen, page, world):
    world(sitegen)
    sitegen("build")
    home = f"{sitegen.site.as_uri()}/"
    pages = {path.as_uri(): path.read_text() for path in sitegen.site.rglob("*.html")}
    assert list(dead_links(pages)) == []

    promised = {
        (urljoin(address, html.unescape(match["url"])), int(match["count"]))
        for address, text in pages.items()
        for pattern in COUNTED
        for match in re.finditer(pattern, text)
    }
    assert len(promised) > 3
    assert {(address, len(rows_at(page, address))) for address, _ in promised} == promised

    def squeezed(rows):
        return sorted("".join(row.split()) for row in rows)

    for address in (
        each for each in pages if re.search(r"/(tests|(owners|labels|platforms)/[^.]+)/index", each)
    ):
        by_script = squeezed(rows_at(page, f"{address}?sort=name"))
        as_built = squeezed(rows_at(page, address))
        assert len(by_script) == len(as_built), address
        assert by_script == as_built or "/owners/" in address, address  # whose rows add the reason

    headlines = {
        each["id"]: each["headline"] for each in sitegen.json("api/v1/signatures.json")["signatures"]
    }
    page.goto(f"{home}tests/index.html")
    for test in sitegen.tests():
        text = sitegen.html(test["url"])
        state = visible_text("<body>" + re.search(r'(?s)<p class="state">.*?</p>', text)[0])
        assert state.startswith(STATUS_WORDS.get(test["status"], (test["status"],)))
        if test["platforms"] is not None:
            assert f"on {', '.join(test['platforms']) or 'all platforms'}" in state
        assert ("It is dormant" if test["dormant"] else test["evidence"]) in visible_text(text)
        assert sum(test["results"].values()) or not re.search(r"\b0 (of|failed)", visible_text(text))
        for signature in test["signatures"][:1]:
            # Where the values are all that an error says, the page has them in place of the masks.
            assert " ".join(headlines[signature].partition("<")[0].split()) in visible_text(text)
            finds(page, headlines[signature], test)
            finds(page, html.unescape(re.search(r'class="(?:root|headline)">([^\n<]*)', text)[1]), test)
        for number in test["issues"]:
            finds(page, ["#{}", "acme/widgets#{}", "Fixes #{}"][number % 3].format(number), test)


def test_back_returns_to_the_place_in_a_long_list(sitegen, page):
    issues_without_ci(sitegen)
    sitegen("build")
    page.goto(f"{sitegen.site.as_uri()}/tests/index.html?sort=name")
    page.get_by_role("button", name="Show more").click()
    link = page.locator("#found-tests a").nth(120)
    link.click()
    page.wait_for_url("**/tests/test*/index.html")
    page.go_back()
    expect(link).to_be_in_viewport()
