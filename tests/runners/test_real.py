"""With the real runners: make runners."""

import re
import shlex

import pytest

from tests.fake_github.world import stamp
from tests.runners.real import SUITES, Monorepo
from tests.runners.support import FAILING, WITH_REPORTS, by_step, import_reports, summary

pytestmark = pytest.mark.runners


@pytest.fixture(scope="module")
def monorepo(tmp_path_factory):
    monorepo = Monorepo(tmp_path_factory.mktemp("real") / "widgets")
    yield monorepo
    monorepo.run("cd jvm/tax && gradle --stop", "")


def build(sitegen, monorepo, failing):
    monorepo.record(sitegen.folder / "reports", failing)
    sitegen.configure(source=str(monorepo.folder))
    import_reports(sitegen, with_roots=False, folder=sitegen.folder / "reports")
    sitegen("build")


def test_names_files_and_owners(sitegen, monorepo):
    build(sitegen, monorepo, "some")
    assert summary(sitegen.tests()) == sorted(FAILING.values())


def test_each_command_runs_its_test_and_no_other_though_it_is_disabled(hub, sitegen, monorepo):
    build(sitegen, monorepo, "all")
    for test in sitegen.tests():
        hub.issue(test["title"])
    sitegen("build")
    skipping = f"--disabled-tests={sitegen.site / 'disabled-tests.json'}"
    assert monorepo.run("cd services/api && pytest", "", PYTEST_ADDOPTS=skipping)[1] == []

    ran = {}
    for step, test in by_step(sitegen).items():
        steps = monorepo.run(test["command"], "", PYTEST_ADDOPTS=skipping)[1]
        # Playwright runs a test in each project, and this one's id depends on that.
        ran[step] = {re.sub("^ok-(?=checkout-hook)", "", each) for each in steps}, test["command_doubt"]
    ran.pop("ok-checkout-hook")
    assert len(ran) > 45
    inexact = {step: steps for step, (steps, _) in ran.items() if steps != {step}}
    # Gradle's report gives two rows one name, and its filter reaches into nested classes. The pages say so.
    rows = {"tax-reduced", "ok-tax-zero"}
    assert inexact == {"tax-reduced": rows, "ok-tax-zero": rows, "tax-rounds": {"tax-rounds", "tax-abroad"}}
    assert all(ran[step][1] for step in inexact)


def test_the_gate_in_a_monorepo_and_the_commands_that_prove_a_fix(hub, sitegen, monorepo):
    build(sitegen, monorepo, "some")
    for test in sitegen.tests():
        hub.issue(test["title"])
    sitegen("build")
    # Gradle's report gives the first row of each method one name, and go-json's command runs the tests twice.
    for name in set(WITH_REPORTS) - {"gradle", "go-json"}:
        suite = SUITES[name]
        gate = shlex.join(["sitegen", "gate", f"--site={sitegen.site}", f"--report={suite.reports}"])
        command = (
            f"cd {suite.root} && SITEGEN_NOW={stamp(hub.now)} {gate} -- sh -c {shlex.quote(suite.command)}"
        )
        assert "The run is green" in (output := monorepo.run(command, "some")[0]), output
        assert "the run is red" in (output := monorepo.run(command, "all")[0]), output

    tests = by_step(sitegen)
    for step in ("api-health", "cart-eur", "checkout-guest", "queue-two", "tax-abroad", "ledger-replays"):
        proof = f"{tests[step]['proof']['command']} --budget 40"
        output, ran = monorepo.run(proof, "")
        assert ran.count(step) >= 2, output
        assert "not fixed" in (output := monorepo.run(proof, "all")[0]), output


def test_a_retry_that_passes_is_a_flake(sitegen, monorepo):
    retrying = {
        "services/api": ("pytest --reruns 1 --junitxml=out.xml", "out.xml"),
        "e2e": (
            "PLAYWRIGHT_JUNIT_INCLUDE_RETRIES=1 PLAYWRIGHT_JUNIT_OUTPUT_NAME=out.xml "
            "npx playwright test --retries 1 --reporter=junit",
            "out.xml",
        ),
        "gosvc": ("gotestsum --junitfile out.xml --rerun-fails --packages ./... -- -count=1", "out.xml"),
        "jvm/billing": ("mvn -B test -Dsurefire.rerunFailingTestsCount=1", "target/surefire-reports/*.xml"),
        "rust": ("cargo nextest run --retries 1", "target/nextest/default/junit.xml"),
    }
    for root, (command, reports) in retrying.items():
        monorepo.run(f"cd {root} && {command}", "once")
        sitegen("import", *(monorepo.folder / root).glob(reports), "--root", root)
    sitegen("build")
    expected = [each.name for each in FAILING.values() if each.path.startswith(tuple(retrying))]
    assert sorted((test["name"], test["verdict"]) for test in sitegen.tests()) == [
        (name, "flaky") for name in sorted(expected)
    ]
