"""One test's whole life, with real pytest runs and the fake GitHub."""

import json

from sitegen.render.preview import serving
from tests.support import zipped

SUITE = """
import itertools, os
tries = itertools.count()

class TestLease:
    def test_renew(self):
        if os.environ["LEASE"] == "flaky" and next(tries) == 0:
            raise TimeoutError(f"lease {os.getpid()} was not renewed")

    def test_steady(self):
        pass
"""


def test_it_flakes_is_disabled_is_repaired_comes_back_and_relapses(hub, sitegen, pytester, monkeypatch):
    def ci(lease, *flags, job="test"):
        hub.advance(hours=8)
        monkeypatch.setenv("LEASE", lease)
        result = pytester.runpytest_subprocess(
            f"--disabled-tests={site}disabled-tests.json", "--junitxml=r.xml", *flags
        )
        assert result.ret == 0
        run = hub.run()
        run.job(job)
        run.artifact("junit", zipped({"r.xml": (pytester.path / "r.xml").read_bytes()}))
        return result.parseoutcomes()

    def publish():
        actions = json.loads(sitegen("quarantine", "--apply", "--json", "--base-url", site).stdout)["actions"]
        sitegen("build", "--strict", "--out", sitegen.site)
        return [action["kind"] for action in actions], [
            (test["status"], test["verdict"]) for test in sitegen.tests()
        ]

    pytester.makepyfile(test_lease=SUITE)
    with serving(sitegen.site, 0) as site:
        assert publish() == ([], [])
        for _ in range(3):
            assert ci("flaky", "--reruns=1") == {"passed": 2, "rerun": 1}
        assert publish() == (["file"], [("disabled", "flaky")])
        assert "was not renewed" in hub.issues[1].body
        assert ci("flaky") == {"passed": 1, "skipped": 1}

        for _ in range(3):
            assert ci("repaired", "--disabled-tests-rerun=50", job="nightly") == {
                "passed": 50,
                "deselected": 1,
            }
        assert publish() == ([], [("disabled", "fixed")])
        hub.advance(days=14)
        assert publish() == (["resolve"], [("enabled", "fixed")])
        assert ci("repaired") == {"passed": 2}

        for _ in range(3):
            ci("flaky", "--reruns=1")
        assert publish() == (["reopen"], [("disabled", "flaky")])
        assert ci("flaky") == {"passed": 1, "skipped": 1}
    assert (len(hub.issues), sitegen.test("test_renew")["times_disabled"]) == (1, 2)
    assert [finding["kind"] for finding in sitegen.json("api/v1/findings.json")["findings"]] == [
        "relapsed",
        "unowned",
    ]
