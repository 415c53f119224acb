import re
import shutil

from sitegen import capacity
from tests.fake_github import TOKEN
from tests.support import case, disabled, failure, fenced, traceback


def leads_to(sitegen, url):
    target = re.search(r'url=(?:\.\./)+([^"]*)index.html', sitegen.html(url))
    return target[1] if target else url


def test_a_renamed_test_keeps_its_links_through_every_move(hub, sitegen):
    issue, urls = hub.issue(disabled("test_a")), []
    for name in ("test_b", "test_c", "test_a", "test_d"):
        sitegen("build")
        urls.append(sitegen.tests()[0]["url"])
        issue.retitle(disabled(name))
    sitegen("build")
    assert {leads_to(sitegen, url) for url in urls} == {sitegen.test("test_d")["url"]}
    assert "disabled" in (sitegen.site / urls[1] / "badge.svg").read_text()


def test_a_test_that_gains_a_namesake_keeps_its_link(sitegen):
    sitegen.add_results(case("test_add", failure(), suite="b.TestCart"))
    sitegen("build")
    [before] = sitegen.tests()
    sitegen.add_results(case("test_add", failure(), suite="a.TestCart"))
    sitegen("build")
    assert [leads_to(sitegen, before["url"])] == [
        test["url"] for test in sitegen.tests() if test["suite"] == "b.TestCart"
    ]


def test_a_better_signature_keeps_its_links(sitegen):
    sitegen.add_results(*(case(f"test_{n}", failure(f"KeyError: no tenant-{n}")) for n in ("red", "blue")))
    sitegen("build")
    before = [each["url"] for each in sitegen.json("api/v1/signatures.json")["signatures"]]
    sitegen.configure(signatures={"masks": {"tenant": r"tenant-\w+"}})
    sitegen("build")
    [after] = sitegen.json("api/v1/signatures.json")["signatures"]
    assert [leads_to(sitegen, url) for url in before] == [after["url"]] * 2


def test_what_is_gone_says_so(hub, sitegen):
    hub.issue(disabled("test_add"), "cc @dev-a")
    sitegen("build")
    before, url = sitegen.files(), sitegen.tests()[0]["url"]
    hub.issues.clear()
    sitegen("build")
    assert before.keys() <= sitegen.files().keys()
    assert "No issue disables or reports it" in sitegen.text(url)
    assert "not tracked" in (sitegen.site / url / "badge.svg").read_text()


def test_the_same_store_and_clock_give_the_same_bytes(hub, sitegen):
    issue = hub.issue(disabled("test_add"), fenced(traceback("OSError: no till")) + "\ncc @dev-a @dev-b")
    sitegen.add_results(case("test_add", failure()), case("test_pay", failure()))
    sitegen("build")
    issue.retitle(disabled("test_sum"))
    sitegen("build")
    incremental = sitegen.files()
    shutil.rmtree(sitegen.site)
    sitegen("build", "--offline")
    assert sitegen.files() == incremental


def test_a_private_repository_is_published_only_on_purpose(hub, sitegen):
    hub.private = True
    assert "publish_private" in sitegen("build", exit_code=2).stderr
    assert not sitegen.site.exists()
    sitegen.configure(site={"publish_private": True})
    sitegen("build")


def test_secrets_are_redacted(hub, sitegen):
    secrets = [TOKEN, "ghp_" + "aB3" * 12, "AKIA" + "Q7" * 8, "hunter22"]
    error = f"OSError: {' '.join(secrets[:3])} https://me:hunter22@example.com/x"
    hub.issue(disabled("test_add"), fenced(traceback(error))).comment(error)
    sitegen.add_results(case(f"test_pay[{secrets[1]}]", failure(error)))
    sitegen("build")
    assert "<redacted>" in sitegen.text(sitegen.test("test_add")["url"])
    assert not [
        secret for secret in secrets for content in sitegen.files().values() if secret.encode() in content
    ]


def test_the_limits_of_pages_are_warned_of(sitegen, monkeypatch):
    monkeypatch.setattr(capacity, "SITE_FILES", 5)
    assert "GitHub Pages takes at most 1 GB" in sitegen("build").stderr
