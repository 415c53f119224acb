"""The real command in a process of its own, killed, interrupted, short of disk, and run twice at once."""

import gc
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

import pytest

from benchmarks import inputs
from tests.fake_github.world import stamp
from tests.support import THOROUGH, case, disabled, failure, flake, junit, zipped

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

COMMANDS = {"sync": ["sync"], "import": ["import", "in"], "build": ["build", "--offline"]}


@pytest.fixture
def start(hub):
    def start(*words, largest_file=None):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
            if largest_file:
                resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

        return subprocess.Popen(
            [sys.executable, "-m", "sitegen", *words],
            env=os.environ | {"SITEGEN_NOW": stamp(hub.now)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,  # noqa: PLW1509
            start_new_session=True,
        )

    return start


@pytest.fixture
def project(hub, sitegen, tmp_path):
    """A built site, with news waiting for each command. Returns what brings back the state before one."""
    hub.now = inputs.NOW
    hub.issue(disabled("test_first"))
    sitegen("build")
    inputs.write_reports(tmp_path / "in", runs=16, tests=500, days=5)
    for number in range(60):
        hub.issue(disabled(f"test_{number}"))
    for _ in range(8):
        hub.advance(hours=1)
        run = hub.run()
        run.job()
        run.artifact("junit", zipped({"a.xml": junit(case("test_add", failure()), case("test_pay"))}))

    def before(name):
        saved = tmp_path / "saved"
        if not saved.exists():
            for earlier in list(COMMANDS.values())[: list(COMMANDS).index(name)]:
                sitegen(*earlier)
            for folder in (".sitegen", "site"):
                shutil.copytree(folder, saved / folder)
        for folder in (".sitegen", "site"):
            shutil.rmtree(folder)
            shutil.copytree(saved / folder, folder)

    return before


def finish(sitegen, name):
    sitegen(*COMMANDS[name])
    sitegen("build", "--offline")
    return sitegen.files()


def wait_until_at_work(process):
    while not Path(".sitegen/store.db.lock").exists() and process.poll() is None:
        Event().wait(0.002)  # the `pauses` fixture has taken time.sleep


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_stopped_at_any_moment_it_loses_nothing(sitegen, project, start, name, how):
    project(name)
    old = sitegen.files()
    wait_until_at_work(process := start(*COMMANDS[name]))
    began = time.monotonic()
    process.communicate()
    span, new, expected = time.monotonic() - began, sitegen.files(), finish(sitegen, name)

    dice = random.Random(name)
    for _ in range(40 if THOROUGH else 2):
        project(name)
        wait_until_at_work(process := start(*COMMANDS[name]))
        Event().wait(dice.uniform(0, span * 0.9))
        if process.poll() is None:
            (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        process.communicate(timeout=60)  # the pipes close only when the workers have ended too
        served = {path: data for path, data in sitegen.files().items() if not path.startswith(".sitegen")}
        assert all(data in (old.get(path), new.get(path)) for path, data in served.items())
        assert "disabled-tests.json" in served
        assert finish(sitegen, name) == expected


def test_ctrl_c_ends_a_wait_for_the_rate_limit(hub, start):
    hub.fail("secondary", wait=250)
    process = start("sync")
    assert "Waiting 250 s" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60)[1].strip(), process.returncode) == ("Aborted!", 1)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_disk_that_takes_no_more_is_named_and_nothing_is_lost(sitegen, project, start, name):
    project(name)
    old, expected = sitegen.files(), finish(sitegen, name)
    project(name)
    process = start(*COMMANDS[name], largest_file=20_000)
    error = process.communicate()[1].splitlines()[-1]
    assert error.startswith(
        ("error: The disk refused", "error: Cannot write the site to site: File too large")
    )
    assert (process.returncode, sitegen.files()) == (1, old)
    assert finish(sitegen, name) == expected


def test_two_runs_at_once_take_turns_and_file_one_issue(hub, sitegen, start):
    for number in range(3):
        sitegen.add_results(case("test_add", flake()), run=number)
    runs = [start("quarantine", "--apply", "--json") for _ in range(2)]
    done = [json.loads(each.communicate()[0])["actions"] for each in runs]
    assert (sorted(map(len, done)), len(hub.issues)) == ([0, 1], 1)


def test_two_builds_into_one_folder_leave_one_whole_site(sitegen, project, start):
    project("build")
    expected = finish(sitegen, "build")
    shutil.rmtree("site")
    shutil.copy(".sitegen/store.db", "copy.db")
    builds = [start("build", "--offline", *flags) for flags in ([], ["--store", "copy.db"])]
    assert [(each.communicate(), each.returncode)[1] for each in builds] == [0, 0]
    assert sitegen.files() == expected


def test_damage_anywhere_in_the_store_is_named_and_never_published(sitegen, project):
    project("build")
    expected, store = finish(sitegen, "build"), sitegen.folder / ".sitegen/store.db"
    sound, refusals = store.read_bytes(), 0
    for offset in random.Random(1).sample(range(0, len(sound), 512), 300 if THOROUGH else 12):
        store.write_bytes(damaged := sound[:offset] + b"\xa5" * 512 + sound[offset + 512 :])
        result = sitegen("build", "--offline", exit_code=None)
        if result.exit_code:
            assert "is damaged" in result.stderr, offset
            assert store.read_bytes() == damaged
            refusals += 1
        assert sitegen.files() == expected, offset
        del result
        gc.collect()  # an error's traceback can hold a cursor, and so a lock that a process would have given up
    assert refusals
