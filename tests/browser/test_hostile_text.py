import csv
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.support import case, failure, fenced, junit, traceback, zipped

HOSTILE = (
    """"'></script></title><img/src=//example.com/x/onerror=window.hacked=1><svg/onload=hacked=1><x-evil>"""
)


def test_a_strangers_text_stays_text_everywhere(browser, hub, sitegen):
    body = (
        f"Platforms: {HOSTILE}\n{HOSTILE}\n![x](https://example.com/x.png)\nTest file path: `{HOSTILE}.py`\n"
    )
    issue = hub.issue(
        f"DISABLED test_{HOSTILE} (__main__.TestCart)",
        f"{body}To reproduce: `{HOSTILE}`\n{fenced(traceback(f'OSError: {HOSTILE}', HOSTILE))}",
        labels=["skipped", HOSTILE],
        assignees=[HOSTILE],
    )
    issue.comment(
        f"{HOSTILE}\n\n[x](javascript:window.hacked=1) <a href='javascript:window.hacked=1'>y</a>", by=HOSTILE
    )
    issue.mention_in_pull(9, HOSTILE)
    issue.record("RenamedTitleEvent", HOSTILE, previousTitle=HOSTILE)
    hub.issue(f"UNSTABLE ci / {HOSTILE}")
    hub.issue(f"DISABLED what {HOSTILE} \x01", author="stranger", labels=[])
    run = hub.run(sha=HOSTILE)
    run.job(HOSTILE)
    run.artifact(
        f"junit {HOSTILE}",
        zipped({"a.xml": junit(case(f"={HOSTILE}", failure(HOSTILE), suite=HOSTILE)), f"{HOSTILE}.xml": "<"}),
    )
    sitegen("build", "--base-url", "https://example.com/site/")

    # Without the Content-Security-Policy, which is only the second line of defence.
    with browser.new_context(bypass_csp=True) as context:
        page, requests = context.new_page(), []
        context.route("http*://**", lambda route: (requests.append(route.request.url), route.abort()))
        pages = [path for path in sitegen.site.rglob("index.html") if "refresh" not in path.read_text()]
        for url in (
            *(path.as_uri() for path in pages),
            f"{sitegen.site.as_uri()}/tests/index.html?sort=name",
        ):
            page.goto(url)
            if "?" in url:
                expect(page.locator("#found-tests")).to_contain_text(HOSTILE)
            assert page.locator("x-evil, img, [onload], [href^=javascript]").count() == 0, url
            assert page.evaluate("window.hacked") is None
    assert (len(pages) > 12, requests) == (True, [])
    assert all("<x-evil" not in path.read_text() for path in sitegen.site.rglob("*.html"))
    for path in (*sitegen.site.rglob("*.xml"), *sitegen.site.rglob("*.svg")):
        assert not [each for each in ElementTree.parse(path).iter() if "evil" in each.tag]
    with (sitegen.site / "tests.csv").open(encoding="utf-8-sig") as file:
        assert f"'={HOSTILE}" in [row["name"] for row in csv.DictReader(file)]
