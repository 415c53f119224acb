"""From CI's failures to a reproduction, from that to the site and an issue, and on to the proof of a fix."""

import json
import sys

import pytest
import yaml

from tests.experiments.planted import PYTEST, Project
from tests.publishing.conftest import repository, runner  # noqa: F401
from tests.publishing.support import SOURCE, commit, workflow, write
from tests.support import case, flake, zipped

SHOP = """
settings = {"currency": "EUR", "tax": 20}
def test_price(): settings["currency"]
def test_tax(): settings["tax"]
def test_reset(): settings.clear()
"""
CI = {
    "on": "push",
    "jobs": {
        "test": {
            "runs-on": "ubuntu-latest",
            "steps": [{"uses": "actions/checkout@v7"}, {"run": "python -m pytest -q"}],
        }
    },
}
ERRORS = {"test_price": "KeyError: 'currency'", "test_tax": "KeyError: 'tax'"}


def flake_in_ci(sitegen, errors=ERRORS):
    for _ in range(3):
        sitegen.add_results(*(case(name, flake(error), suite="test_shop") for name, error in errors.items()))
        sitegen.add_results(*(case(name, suite="test_shop") for name in errors))


def test_the_nightly_job_leads_to_one_cause_and_one_issue(hub, sitegen, repository, runner, monkeypatch):  # noqa: F811
    write({"test_shop.py": SHOP, ".github/workflows/ci.yml": yaml.safe_dump(CI)})
    sitegen("init", "--from", SOURCE, "--reproduce")
    commit()
    flake_in_ci(sitegen)
    sitegen("build", "--out", runner.deployed)
    jobs = workflow("sitegen-reproduce")
    steps = jobs["jobs"]["test"]["steps"]
    steps[-2]["run"] = steps[-2]["run"].replace("https://acme.github.io/widgets/", runner.base_url)
    runner.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    assert runner.run(jobs), runner.log

    sitegen("build", "--out", sitegen.site)
    price = sitegen.test("test_price")
    command = "python -m pytest -q test_shop.py::test_reset test_shop.py::test_price"
    assert (price["reproduction"]["cause"], price["reproduction"]["command"]) == ("order", command)
    page = sitegen.text(price["url"])
    assert page.index(command) < page.index("The error")
    assert command in sitegen("show", "test_price").stdout
    [cause] = sitegen.json("api/v1/causes.json")["causes"]
    assert len(cause["tests"]) == 2
    assert "when test_shop.py::test_reset has run first" in sitegen.text(cause["url"])

    sitegen("quarantine", "--apply")
    [issue] = hub.issues.values()
    assert issue.title == "DISABLED MULTIPLE flaky tests that fail after test_shop.py::test_reset"
    assert "test_shop.py::test_reset test_shop.py::test_" in issue.body
    sitegen("build", "--out", sitegen.site)
    assert len(sitegen.skip_list()) == 2
    assert "No flaky test is waiting" in sitegen("reproduce", "--costliest", "--site", sitegen.site).stderr


def result(url, **fields):
    usual = {"reproduced": True, "cause": "chance", "message": "It fails.", "command": "make", "url": url}
    return json.dumps(usual | {"at": "2026-01-01T00:00:00Z"} | fields)


def upload(hub, line, **run):
    hub.advance(hours=1)
    hub.run(**{"workflow": "sitegen reproduce", "event": "schedule"} | run).artifact(
        "sitegen-reproductions-1", zipped({"reproductions.jsonl": line})
    )


def test_only_trunk_may_say_what_to_run_and_its_text_stays_text(hub, sitegen):
    flake_in_ci(sitegen)
    sitegen("build")
    url = sitegen.test("test_price")["url"]
    upload(hub, result(url), event="pull_request", fork="stranger/widgets")
    sitegen("build")
    assert sitegen.test("test_price")["reproduction"] is None

    upload(hub, result(url, message="<script>alert(1)</script>"), sha="one")
    upload(hub, result(url, reproduced=False, cause=None, command=None), sha="one")  # another job of a matrix
    sitegen("build")
    assert "&lt;script&gt;alert(1)" in sitegen.html(url)
    upload(hub, result(url, reproduced=False, cause=None, command=None, message="No cause."), sha="two")
    sitegen("build")
    assert "How to make it fail" not in sitegen.text(url)
    assert "No cause." in sitegen.text(url)


def test_only_cis_error_counts(sitegen, tmp_path):
    flake_in_ci(sitegen, {"test_price": "TimeoutError: the bank is slow"})
    sitegen("build")
    shop = Project(tmp_path / "shop", {"test_shop.py": SHOP})
    found = shop.json("reproduce", "test_price", "--site", sitegen.site, "--budget=20")
    assert not found["reproduced"]
    assert "`KeyError: 'currency'`, not CI's error" in found["message"]


def test_it_starts_from_the_seed_that_failed_in_ci(hub, sitegen, tmp_path):
    source = "import os, sys\ndef test_rare(): assert hash('tea') != {}, 'the rare one'"
    shop = Project(tmp_path / "shop", {"test_shop.py": ""}, [sys.executable, "-c", "print(hash('tea'))"])
    shop.variables["PYTHONHASHSEED"] = "987654"
    shop.write({"test_shop.py": source.format(shop.sitegen("perturb")[0].strip())})
    shop.command = PYTEST
    shop.sitegen("gate", "--site=none", f"--out={tmp_path}/out", exit_code=1)
    del shop.variables["PYTHONHASHSEED"]
    sitegen("import", tmp_path / "out", "--at", hub.now.isoformat())
    sitegen("build")
    found = shop.json("reproduce", "test_rare", "--site", sitegen.site, "--budget=60")
    assert (found["cause"], found["condition"]) == ("hash-seed", {"hash_seed": 987654})


@pytest.mark.parametrize("test", ["test_victim", "test_repeat", "test_hash", "test_zone"])
def test_an_unfixed_flake_is_not_proven(tmp_path, test):
    shop = Project.planted(tmp_path / "shop", "pytest")
    proof = shop.json("prove", f"test_z.py::{test}", exit_code=3)
    assert proof["verdict"] == "not fixed"
    assert shop.fails(proof["command"]) or test == "test_hash"  # which may have failed with no seed chosen


def test_a_mark_that_hides_the_failures_is_no_fix(tmp_path):
    shop = Project.planted(tmp_path / "shop", "pytest")
    seen = tmp_path / "seen"
    source = f"""import os, pytest
@pytest.mark.xfail
def test_hidden():
    is_first = not os.path.exists({str(seen)!r})
    open({str(seen)!r}, "w").close()
    assert is_first
"""
    shop.write({"test_hidden.py": source})
    proof = shop.json("prove", "test_hidden.py::test_hidden", "--budget=15", exit_code=4)
    assert "failed as expected" in proof["message"]
