"""What `reproduce` promises besides a cause: no false one, a clean checkout, its budget, and clear errors."""

import shutil
import signal
import subprocess
import time

import psutil
import pytest

from tests.experiments.planted import PYTEST, Project
from tests.support import missing

VICTIM = """
import pytest
state = []
def test_victim(): assert not state
def test_polluter(): state.append(1)
"""


@pytest.fixture
def project(tmp_path):
    def project(source, command=PYTEST, **files):
        return Project(tmp_path / "shop", {"test_a.py": source, **files}, command)

    return project


def test_it_prints_the_cause_both_commands_and_a_remedy(project):
    out, _ = project(VICTIM).sitegen("reproduce", "test_victim")
    python = PYTEST[0]
    assert out.split("\n\n")[:5] == [
        "test_a.py::test_victim",
        "It fails when it runs after `test_a.py::test_polluter`.",
        "The error:\n    assert not [1]",
        f"This fails (4 of 4 runs):\n    {python} -m pytest -q test_a.py::test_polluter test_a.py::test_victim",
        f"This passes (3 of 3 runs):\n    {python} -m pytest -q test_a.py::test_victim",
    ]
    assert "teardown" in out


def test_a_test_that_only_minds_a_false_clock_gets_no_cause(tmp_path):
    result = Project.planted(tmp_path / "shop", "pytest").json("reproduce", "test_mtime", "--budget=25")
    assert (result["reproduced"], result["cause"], result["command"]) == (False, None, None)
    assert "rules out a rate above" in result["message"]


@pytest.mark.parametrize("options", ["-x -n2 --reruns=2", "--disabled-tests=list.json"])
def test_the_projects_options_hide_nothing(project, options):
    files = {
        "pytest.ini": f"[pytest]\naddopts = {options}",
        "list.json": '{"test_a.py::test_victim": [1, "", []]}',
    }
    shop = project(VICTIM.replace("append(1)", "append(1); assert 0"), **files)
    del shop.variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    result = shop.json("reproduce", "test_a.py::test_victim")
    assert result["tests"] == ["test_a.py::test_polluter"]
    assert (shop.fails(result["command"]), shop.fails(result["control"])) == (True, False)


def test_the_commands_own_variables_are_kept_or_replaced(project):
    source = "import shop, time\ndef test_epoch(): assert time.localtime(0).tm_hour == 9"
    shop = project(source, ["env", "PYTHONPATH=src", "TZ=Asia/Tokyo", *PYTEST], **{"src/shop.py": ""})
    result = shop.json("reproduce", "test_epoch")
    assert "in the time zone UTC, and passes in the time zone Asia/Tokyo" in result["message"]
    assert (shop.fails(result["command"]), shop.fails(result["control"])) == (True, False)


def test_any_command_can_stand_for_a_test(project):
    result = project("", ["sh", "-c", '[ "$(date -d @0 +%Y)" = 1970 ]']).json("reproduce", "the epoch")
    assert (result["cause"], result["condition"]) == ("time-zone", {"zone": "America/Los_Angeles"})


def test_the_scan_leaves_shared_fixtures_to_the_suite(project):
    source = """
import pytest
@pytest.fixture(scope="session")
def ledger(tmp_path_factory):
    path = tmp_path_factory.mktemp("books") / "ledger"
    path.write_text("")
    yield path
    path.unlink()
def test_reads(ledger): ledger.read_text()
def test_writes(ledger): ledger.write_text("debt")
def test_clears(ledger): ledger.write_text("")
def test_empty(ledger): assert not ledger.read_text()
"""
    assert project(source).json("reproduce", "test_empty", "--budget=60")["tests"] == [
        "test_a.py::test_writes"
    ]


def test_on_ctrl_c_it_says_what_it_has_learnt_and_leaves_nothing(project, tmp_path):
    source = f"""
import subprocess
def test_serves():
    server = subprocess.Popen(["sleep", "600"], start_new_session=True)
    open("server.log", "w").close()
    with open({str(tmp_path / "pids")!r}, "a") as pids: print(server.pid, file=pids)
"""
    shop, pids = project(source), tmp_path / "pids"
    before, process = shop.paths(), shop.start("reproduce", "test_a.py::test_serves")
    while process.poll() is None and not (pids.exists() and len(pids.read_text().split()) > 3):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, "No cause was found. It passed" in out) == (130, True), out + err
    assert shop.paths() == before
    assert [path.name for path in tmp_path.glob("sitegen-files-*/server.log")] == ["server.log"]
    servers = (process for process in psutil.process_iter() if str(process.pid) in pids.read_text().split())
    assert [server for server in servers if server.status() != psutil.STATUS_ZOMBIE] == []


def test_what_a_person_saves_meanwhile_is_kept_and_what_the_tests_leave_is_not(project, tmp_path):
    source = f"""
import os, tempfile
def test_writes():
    assert not os.path.exists("state.txt")
    open("state.txt", "w").close()
    tempfile.mkstemp(".txt", dir=".")
    with open({str(tmp_path / "runs")!r}, "a") as runs: runs.write("x")
"""
    shop, runs = project(source), tmp_path / "runs"
    subprocess.run(["git", "init", "-q"], cwd=shop.folder, check=True)
    before, process = shop.paths(), shop.start("reproduce", "test_a.py::test_writes")
    saves = [{"notes.txt": "first", "new/a.py": "a"}, {"notes.txt": "second", "new/b.py": "b"}, {}]
    for number, files in enumerate(saves):
        while process.poll() is None and not (runs.exists() and len(runs.read_text()) > 3 * number):
            time.sleep(0.05)
        shop.write(files)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert "No cause was found. It passed" in out, out + err
    new = {
        str(path.relative_to(shop.folder)): path.read_text()
        for path in shop.paths() - before
        if path.is_file()
    }
    assert new == saves[0] | saves[1]


@pytest.mark.parametrize(
    ("source", "test", "words"),
    [
        (VICTIM, "test_victm", "The nearest:\n    test_a.py::test_victim"),
        (VICTIM, "test_a.py::test_gone", "This did not run the test"),
        ("import missing_module", "test_a.py::test_x", "No module named 'missing_module'"),
        ("import pytest\n@pytest.mark.skip('flaky')\ndef test_x(): pass", "test_x", "is skipped"),
        ("def test_x(): pass\nclass TestA:\n def test_x(self): pass", "test_x", "fits 2 tests"),
        ("import time\ndef test_x(): time.sleep(600)", "test_a.py::test_x", "Raise --budget"),
    ],
)
def test_a_test_that_cannot_be_run_is_an_error(project, source, test, words):
    budget = 3 if "sleep" in source else 60
    assert words in project(source).sitegen("reproduce", test, f"--budget={budget}", exit_code=1)[1]


def test_a_crash_of_the_runner_is_no_failure_of_the_test(project):
    shop = project(VICTIM, **{"conftest.py": "def pytest_configure(): raise OSError('no till')"})
    assert "OSError: no till" in shop.sitegen("reproduce", "test_victim", exit_code=1)[1]


def test_a_name_that_ends_like_a_password_stays_in_the_command(project):
    shop = project(VICTIM.replace("test_polluter", "test_all_pass").replace("test_victim", "test_v2_of_3"))
    assert shop.json("reproduce", "test_v2_of_3")["command"].endswith("test_all_pass test_a.py::test_v2_of_3")


def test_a_polluter_behind_a_crash_and_before_a_cleaner_is_found(project):
    source = "import os\ndef test_dies(): os._exit(1)\n" + VICTIM + "def test_cleaner(): state.clear()"
    assert project(source).json("reproduce", "test_victim")["tests"] == ["test_a.py::test_polluter"]


@pytest.mark.runners
def test_hypothesis_gets_a_seed_and_replays_nothing(project):
    source = """
from hypothesis import given, settings, strategies as st
@settings(max_examples=3, deadline=None, derandomize=False)
@given(st.integers(0, 1000))
def test_prices(price): assert price % 4 != 3
"""
    shop = project(source, [*PYTEST, "-p", "_hypothesis_pytestplugin"])
    result = shop.json("reproduce", "test_a.py::test_prices", "--budget=120")
    assert result["cause"] == "random"
    assert (shop.fails(result["command"]), shop.fails(result["control"])) == (True, False)


def test_it_runs_no_test_that_the_commands_filter_leaves_out(tmp_path):
    if not shutil.which("node"):
        missing("node")
    source = f"""
const {{ it }} = require("node:test");
let currency = "EUR";
it("wipes the database", () => require("fs").writeFileSync({str(tmp_path / "wiped")!r}, ""));
it("sells dollars", () => {{ currency = "USD"; }});
it("sells euros", () => require("assert").equal(currency, "EUR"));
"""
    shop = Project(tmp_path / "shop", {"a.test.js": source}, ["node", "--test", "--test-name-pattern=sells"])
    assert shop.json("reproduce", "sells euros")["cause"] == "order"
    assert not (tmp_path / "wiped").exists()
