import sqlite3
from contextlib import closing

import pytest

from sitegen.store import database
from tests.support import disabled

STORE = ".sitegen/store.db"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


@pytest.fixture
def store(hub, sitegen):
    hub.issue(disabled("test_add"))
    sitegen("sync")
    return sitegen.folder / STORE


def test_a_store_from_a_newer_release_is_refused_untouched(sitegen, store):
    execute(store, "PRAGMA user_version = 99")
    before = store.read_bytes()
    assert "newer sitegen" in sitegen("build", exit_code=1).stderr
    assert store.read_bytes() == before


def test_someone_elses_database_is_refused_untouched(sitegen):
    execute("notes.db", "CREATE TABLE notes (text)")
    before = (sitegen.folder / "notes.db").read_bytes()
    assert "not a sitegen store" in sitegen("sync", "--store", "notes.db", exit_code=1).stderr
    assert (sitegen.folder / "notes.db").read_bytes() == before


def test_a_damaged_store_is_named_and_left_alone(sitegen, store):
    store.write_bytes(damaged := store.read_bytes()[:5000])
    assert "is damaged" in sitegen("build", exit_code=1).stderr
    assert store.read_bytes() == damaged


@pytest.mark.parametrize("works", [True, False])
def test_a_migration_is_applied_whole_or_not_at_all(sitegen, store, monkeypatch, works):
    script = "ALTER TABLE issues ADD COLUMN colour TEXT;\n" + ("" if works else "SELECT * FROM nowhere;\n")
    current = len(database.MIGRATIONS)
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, sitegen.write("next.sql", script)])
    sitegen("build", "--offline", exit_code=0 if works else 1)
    assert execute(store, "PRAGMA user_version") == [(current + works,)]
    assert len(execute(store, "SELECT * FROM pragma_table_info('issues') WHERE name = 'colour'")) == works
    assert execute(store, "SELECT number FROM issues") == [(1,)]


def test_the_store_remembers_its_repository(sitegen, store, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/reports")
    sitegen("build")
    assert len(sitegen.skip_list()) == 1
    assert "holds acme/widgets" in sitegen("build", "--offline", "--repo", "acme/other", exit_code=2).stderr
