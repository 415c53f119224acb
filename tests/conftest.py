import os
import sqlite3
import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings

from sitegen import github, pipeline  # noqa: F401 - or pytester would unload them after a test
from tests.fake_github import TOKEN, FakeGitHub
from tests.fake_github.world import stamp
from tests.support import THOROUGH, Sitegen

pytest_plugins = ["pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=10_000)
settings.load_profile("fuzz" if THOROUGH else "seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the machine's token or repository, or can reach the real GitHub."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_", "RUNNER_")) and name != "GITHUB_GRAPHQL_SCHEMA":
            monkeypatch.delenv(name)
    monkeypatch.delenv("SITEGEN_NOW", raising=False)
    monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def unsynced_stores():
    """SQLite does not wait for the disk. Only a power cut could tell the difference."""
    connect = sqlite3.connect

    def connect_unsynced(*args, **options):
        db = connect(*args, **options)
        with suppress(sqlite3.Error):  # a damaged or locked file is for the product to report
            db.execute("PRAGMA synchronous = OFF")
        return db

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_unsynced)
        yield


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that sitegen would have slept."""
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


@pytest.fixture
def hub(monkeypatch, pauses):
    with FakeGitHub() as fake:
        monkeypatch.setenv("GITHUB_API_URL", fake.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("GITHUB_REPOSITORY", fake.name)
        yield fake


@pytest.fixture
def sitegen(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("SITEGEN_NOW", stamp(hub.now))  # for the gate and the plugin, which check a list's age
    return Sitegen(hub, tmp_path)
