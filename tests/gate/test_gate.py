"""What the gate forgives and says, around real pytest. test_differential.py has the other runners."""

import json
import os
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from sitegen.collect.reports import read_junit
from sitegen.render.preview import serving
from tests.fake_github.world import stamp
from tests.support import case, disabled, failure, junit

GATE = [sys.executable, "-m", "sitegen", "gate"]
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
CART = "class TestCart:\n    def test_add(self): {}['sku']\n    def test_pay(self): pass\n"


@pytest.fixture
def gate(sitegen, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    sitegen.write("tests/test_cart.py", CART)

    def gate(*flags, command=(*PYTEST, "tests"), at="."):
        words = [*GATE, "--site", sitegen.site, *flags, "--", *command]
        return subprocess.run(words, cwd=sitegen.folder / at, capture_output=True, text=True, check=False)

    return gate


@pytest.fixture
def listed(hub, sitegen):
    def listed(title=None, body="", **flags):
        sitegen.add_results(case("test_add", failure()), **flags)
        hub.issue(title or disabled("test_add"), body)
        sitegen("build")

    return listed


@pytest.fixture
def summary(sitegen, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(file := sitegen.folder / "summary.md"))
    return file


def results_of(path):
    with path.open("rb") as file:
        return read_junit(file).results


def test_it_says_what_it_forgave_and_what_not(sitegen, gate, listed, summary):
    listed()
    with serving(sitegen.site, 0) as address:
        done = gate("--site", address)
    assert done.returncode == 0
    for text in (done.stderr, summary.read_text()):
        assert "forgave 1 disabled test" in text
        assert "/issues/1" in text
        assert address + sitegen.test("test_add")["url"] in text
        assert "New error" not in text

    sitegen.write("tests/test_odd.py", "globals()['test_`<b>`\\n##[error]x'] = lambda: 1 / 0")
    done = gate()
    assert (done.returncode, "it is not disabled" in done.stderr, "##[" in done.stderr) == (1, True, False)
    assert "- `test_'<b>' ##[error]x " in summary.read_text()


def test_an_error_that_the_site_has_never_seen(sitegen, gate, listed, summary):
    listed()
    sitegen.write("tests/test_cart.py", CART.replace("{}['sku']", "open('prices.csv')"))
    done = gate()
    assert done.returncode == 0
    for text in (done.stderr, summary.read_text()):
        assert "never seen in this test" in text
        assert "FileNotFoundError" in text


def test_the_same_assertion_in_other_words_is_no_new_error(hub, sitegen, gate, monkeypatch):
    check = "assert not os.environ['LEFT'], os.environ['LEFT']"
    sitegen.write(
        "tests/test_cart.py", f"import os\nclass TestCart:\n    def test_add(self):\n        {check}\n"
    )
    hub.issue(disabled("test_add"))
    monkeypatch.setenv("LEFT", "ripe plums and figs")
    subprocess.run([*PYTEST, "--junitxml=own.xml"], capture_output=True, check=False)
    sitegen("import", "own.xml", f"--at={stamp(hub.now)}")
    sitegen("build")
    monkeypatch.setenv("LEFT", "some green pears")
    done = gate()
    assert (done.returncode, "New error" in done.stderr) == (0, False)


def test_its_own_report_has_every_test_the_folder_and_the_seed(sitegen, gate, listed, monkeypatch):
    listed("DISABLED __main__.TestCart")
    sitegen.write(".git/HEAD", "")
    sitegen.write(
        "api/tests/test_cart.py", CART + "def test_seed(): open('seed', 'w').write(str(hash('a')))\n"
    )
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert gate("--out", "../out", at="api").returncode == 0
    [report] = (sitegen.folder / "out").iterdir()
    results = results_of(report)
    assert (results.root, results.passed.total()) == ("api", 2)
    assert [(each.test.name, each.is_muted) for each in results.failed] == [("test_add", True)]

    monkeypatch.setenv(
        "PYTHONHASHSEED", report.read_text().partition('"seed.hash" value="')[2].partition('"')[0]
    )
    again = subprocess.check_output([sys.executable, "-c", "print(hash('a'))"], text=True)
    assert again.strip() == (sitegen.folder / "api/seed").read_text()


def test_its_own_report_holds_no_secret(sitegen, gate, listed, monkeypatch):
    listed()
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    monkeypatch.setenv("TILL", token)
    source = """
import os, pytest
def connect(till): raise OSError("the till refused " + os.environ["TILL"])
class TestCart:
    def test_add(self): connect("OPENSESAME".lower())
    def test_pay(self): pytest.skip(os.environ["TILL"])
    @pytest.mark.parametrize("key", [os.environ["TILL"]])
    def test_key(self, key): pass
"""
    sitegen.write("tests/test_cart.py", source)
    assert gate("--out", "out").returncode == 0
    [text] = (report.read_text() for report in (sitegen.folder / "out").iterdir())
    assert ("the till refused" in text, token in text, "opensesame" in text) == (True, False, False)


def test_the_tests_see_their_own_environment(sitegen, gate, listed, monkeypatch):
    listed()
    monkeypatch.setenv("SITEGEN_GATE_TOKEN", "for-the-gate")
    monkeypatch.setenv("PYTHONPATH", str(sitegen.write("theirs/sitecustomize.py", "MARK = 1").parent))
    checks = """
import os, subprocess, sys, sitecustomize
def test_it():
    assert sitecustomize.MARK and "SITEGEN_GATE_TOKEN" not in os.environ
    child = subprocess.check_output([sys.executable, "-c", "import sitecustomize as s; print(s.MARK * hash('a'))"])
    assert int(child) != hash("a")
"""
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    sitegen.write("tests/test_environment.py", checks)
    assert (done := gate()).returncode == 0, done.stdout


@pytest.mark.parametrize(("flags", "code"), [([], 1), (["--platform=ROCm"], 0), (["--platform=asan"], 1)])
def test_platforms(gate, listed, flags, code):
    listed(body="Platforms: rocm")
    done = gate(*flags)
    assert (done.returncode, "it is disabled on rocm, not on" in done.stderr) == (code, bool(code))


@pytest.mark.parametrize(
    ("flags", "at", "code"),
    [([], "services/api", 0), ([], "services/worker", 1), ([], ".", 1), (["--root=services/api"], ".", 0)],
)
def test_a_namesake_in_another_folder(sitegen, gate, listed, flags, at, code):
    listed("DISABLED services/api/tests/test_cart.py::TestCart::test_add", root="services/api")
    for path in (".git/HEAD", "services/api/tests/test_cart.py", "services/worker/tests/test_cart.py"):
        sitegen.write(path, CART)
    assert gate(*flags, at=at).returncode == code


@pytest.mark.parametrize("code", [0, 1, 2, 137])
def test_a_runner_that_it_cannot_reach_keeps_its_exit_code_and_its_report(sitegen, gate, listed, code):
    listed()
    sitegen.write("run.xml", junit(case("test_add", failure())))
    done = gate("--report=out.xml", "--out=out", command=["sh", "-c", f"cp run.xml out.xml; exit {code}"])
    assert (done.returncode, "could not reach its runner" in done.stderr) == (code, bool(code))
    assert [file.read_text() for file in (sitegen.folder / "out").iterdir()] == [
        junit(case("test_add", failure()))
    ]


def test_a_command_that_drops_the_gates_variables(gate, listed):
    listed()
    done = gate(command=["env", "PYTHONPATH=src", *PYTEST, "tests"])
    assert (done.returncode, "saw no test run" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("content", "words"), [(None, "wrote no report at out.xml"), ("<testsuite>", "cut off")]
)
def test_a_report_that_cannot_be_used_is_named_and_changes_nothing(sitegen, gate, listed, content, words):
    listed()
    sitegen.write("out.xml", junit(case("test_add")))
    script = f"{sys.executable} -m pytest tests" + (f" && echo '{content}' > out.xml" if content else "")
    done = gate("--report=out.xml", command=["sh", "-c", script])
    assert (done.returncode, words in done.stderr) == (0, True)
    assert "failure" not in (sitegen.folder / "out.xml").read_text()


@pytest.mark.parametrize("content", [None, "<html>", '{"disabled": [{"name": "test_add"}]}'])
def test_without_a_list_nothing_is_forgiven_and_success_stays_green(sitegen, gate, content):
    if content:
        sitegen.write("site/api/v1/disabled.json", content)
    done = gate()
    assert (done.returncode, "No test counts as disabled" in done.stderr) == (1, True)
    done = gate(command=[*PYTEST, "tests", "-k", "pay"])
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("days", "code"), [(29, 0), (31, 1)])
def test_a_list_whose_data_is_over_30_days_old(hub, gate, listed, monkeypatch, days, code):
    listed()
    monkeypatch.setenv("SITEGEN_NOW", stamp(hub.now + timedelta(days=days)))
    done = gate()
    assert (done.returncode, "its data is 31 days old" in done.stderr) == (code, bool(code))


def test_a_strangers_issue_forgives_nothing(hub, sitegen, gate):
    hub.issue(disabled("test_add"), author="stranger", labels=[])
    sitegen("build")
    assert gate().returncode == 1


def test_a_pull_request_that_says_it_fixes_the_test(hub, sitegen, gate, listed, monkeypatch):
    hub.issue(disabled("test_add"))
    listed()
    pull = hub.pull("", "")
    pull.title = "Fixes #2"
    event = sitegen.write("event.json", json.dumps({"pull_request": {"number": pull.number}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
    done = gate()
    assert (done.returncode, "says that it fixes #2" in done.stderr) == (1, True)
    sitegen.write("tests/test_cart.py", CART.replace("{}['sku']", "pass"))
    done = gate()
    assert (done.returncode, sitegen.test("test_add")["proof"]["command"] in done.stderr) == (0, True)


def test_a_second_run_hides_no_failure_of_the_first(sitegen, gate, listed):
    listed()
    once = "import os\ndef test_once():\n    if not os.path.exists('ran'): os.mkdir('ran'); assert 0\n"
    sitegen.write("tests/test_a.py", once)
    sitegen.write("tests/test_cart.py", "import os\n" + CART.replace("{}['sku']", "os._exit(1)"))
    assert gate().returncode == 1
    assert gate().returncode == 0


def test_a_second_run_that_lacks_other_tests_is_red(sitegen, gate, listed):
    listed()
    sitegen.write("tests/test_a.py", "import os\ndef test_once(): os.remove(__file__)\n")
    sitegen.write("tests/test_cart.py", "import os\n" + CART.replace("{}['sku']", "os._exit(1)"))
    done = gate()
    assert (done.returncode, "also lacked `test_once`" in done.stderr) == (1, True)


def test_a_slow_test_that_is_not_disabled_is_left_to_finish(sitegen, gate, listed):
    listed()
    sitegen.write("tests/test_slow.py", "import time\ndef test_slow(): time.sleep(2)\n")
    done = gate("--timeout=1")
    assert (done.returncode, "again" in done.stderr) == (0, False)


WAITS = """
import signal, sys, time
def stop(number, frame):
    print("got", number, flush=True)
    sys.exit(1)
for number in (signal.SIGINT, signal.SIGTERM): signal.signal(number, stop)
print("ready", flush=True)
time.sleep(60)
"""


@pytest.mark.skipif(os.name != "posix", reason="signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_output_streams_and_a_signal_reaches_the_runner_under_a_shell(sitegen, number):
    command = [
        *GATE,
        "--site=site",
        "sh",
        "-c",
        f"{sys.executable} {sitegen.write('waits.py', WAITS)}; exit 1",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.stdout.read() == f"got {int(number)}\n"
    assert process.returncode != 0


def test_mistakes_on_the_command_line(sitegen):
    flags = "gate", "--site=site", "--report", "a.xml"
    assert "Cannot run no-such-runner" in sitegen(*flags, "--", "no-such-runner", exit_code=127).stderr
    assert "Put it in quotes" in sitegen(*flags, "b.xml", "--", "pytest", exit_code=2).stderr


@pytest.mark.parametrize("report", ["results", "own.xml"])
def test_a_test_behind_the_gate_is_meant_to_run(sitegen, listed, gate, report):
    def is_reported():
        sitegen("build")
        findings = sitegen.json("api/v1/findings.json")["findings"]
        return any(finding["kind"] == "still-running" for finding in findings)

    listed(disabled("test_pay"), job="test")
    sitegen.add_results(case("test_pay"), hours=48, job="test")
    assert is_reported()
    gate("--out=results", command=(*PYTEST, "--junitxml=own.xml"))
    sitegen(
        "import",
        report,
        "--job=test",
        "--platform=linux",
        f"--at={stamp(sitegen.hub.now + timedelta(minutes=5))}",
    )
    assert not is_reported()
