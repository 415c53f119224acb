"""A planted flake of each kind gets its cause, a command that fails and one that passes."""

import shutil

import pytest

from tests.experiments.planted import JAVASCRIPT, PLANTED, Project
from tests.support import missing

# The others need a runner from `make runners`, or a machine that nothing else keeps busy.
IN_EVERY_RUN = {
    "pytest": ("order", "repeat", "random", "hash-seed", "time-zone", "clock", "timing"),
    "node": ("order",),
}


def flakes():
    for runner in ("pytest", "go", *JAVASCRIPT):
        for test, (cause, *partner) in PLANTED["javascript" if runner in JAVASCRIPT else runner][
            "flakes"
        ].items():
            marks = () if cause in IN_EVERY_RUN.get(runner, ()) else pytest.mark.runners
            yield pytest.param(runner, test, cause, partner, id=f"{runner}-{test}", marks=marks)


@pytest.mark.parametrize(("runner", "test", "cause", "partner"), list(flakes()))
def test_it_is_found(tmp_path, runner, test, cause, partner):
    if runner == "node" and not shutil.which("node"):
        missing("node")
    project = Project.planted(tmp_path / "shop", runner)
    before = project.paths()
    result = project.json("reproduce", test)
    assert (result["reproduced"], result["cause"]) == (True, cause), result["message"]
    assert len(result["tests"]) == len(partner)
    assert all(name in found for name, found in zip(partner, result["tests"], strict=True))
    # A file that the runs left only now and then may be a person's, so it goes back.
    assert project.paths() ^ before <= ({project.folder / "orders.txt"} if cause != "order" else set())
    if cause not in ("chance", "always"):  # first, since a polluter may leave a file
        assert not all(project.fails(result["control"]) for _ in range(2))
    assert any(project.fails(result["command"]) for _ in range(2))
