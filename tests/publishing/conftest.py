import pytest

from sitegen.render.preview import serving
from tests.publishing.runner import Runner
from tests.publishing.support import git


@pytest.fixture
def repository(sitegen, tmp_path, monkeypatch):
    folder = tmp_path / "repository"
    git("init", "-q", "--initial-branch=main", folder)
    monkeypatch.chdir(folder)
    git("remote", "add", "origin", "git@github.com:acme/widgets.git")
    return folder


@pytest.fixture
def runner(hub, repository, tmp_path):
    (tmp_path / "deployed").mkdir()
    with serving(tmp_path / "deployed", 0) as address:
        yield Runner(hub, repository, tmp_path, tmp_path / "deployed", address.rstrip("/"))
