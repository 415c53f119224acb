"""The bot left alone with a simulated project: `python -m benchmarks.overnight RATES.json [SEED...]`.

RATES.json holds `[failed, runs]` for some flaky tests. Each day `quarantine --apply` runs once, and `diagnose` judges
one pull request with a real bug and one that met a flake. All goes through the commands, and a GitHub on loopback.
"""

import contextlib
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.simulated_project import SimulatedProject
from tests.fake_github import TOKEN, FakeGitHub
from tests.support import Sitegen

DAYS = 90

_EXCUSES = ("flaky", "upstream", "unstable")
_SHORT_OF_REQUESTS = range(30, 34)  # days on which the budget does not cover the day's runs


@dataclass
class Outcome:
    filed_at: dict[str, datetime] = field(default_factory=dict)
    healthy_disabled: set[str] = field(default_factory=set)
    real_bugs: int = 0
    bugs_excused: int = 0
    flakes_met: int = 0
    flakes_excused: int = 0
    resolved: int = 0
    resolved_too_soon: int = 0
    questions: int = 0
    flaked_thrice: dict[str, datetime] = field(default_factory=dict)  # when for the third time
    events: dict[str, int] = field(default_factory=dict)

    @property
    def delays(self) -> list[float]:
        """In days, from the third flake to the filing."""
        filed = self.filed_at.keys() & self.flaked_thrice.keys()
        return sorted((self.filed_at[test] - self.flaked_thrice[test]) / timedelta(days=1) for test in filed)


def simulate(sitegen: Any, rates: Sequence[float], seed: int, *, retries: bool, days: int = DAYS) -> Outcome:
    project, outcome = SimulatedProject(sitegen.hub, rates, seed, retries=retries), Outcome()
    for day in range(days):
        project.live_one_day(day)
        sitegen.configure(actions={"max_requests": 35 if day in _SHORT_OF_REQUESTS else 500})
        _quarantine(sitegen, project, outcome, day)
        sitegen.configure()
        outcome.real_bugs += 1
        outcome.bugs_excused += _is_excused(sitegen, project.open_pull(project.real_bug()))
        if flake := project.active_flake(day):
            outcome.flakes_met += 1
            outcome.flakes_excused += _is_excused(sitegen, project.open_pull(flake))
    outcome.flaked_thrice = {
        test: each.flaked_at[2] for test, each in project.flakes.items() if each.flaked_at[2:]
    }
    outcome.events = dict(project.counts)
    return outcome


def _quarantine(sitegen: Any, project: SimulatedProject, outcome: Outcome, day: int) -> None:
    actions = json.loads(sitegen("quarantine", "--apply", "--json").stdout)["actions"]
    for action in actions:
        outcome.questions += action["kind"] == "ask"
        for test in action["tests"]:
            flake = project.flakes.get(test)
            if action["kind"] == "resolve":
                outcome.resolved += 1
                outcome.resolved_too_soon += bool(flake and day < flake.cured_on)
            elif action["kind"] in ("file", "extend", "reopen") and flake:
                outcome.filed_at.setdefault(test, sitegen.hub.now)
            elif action["kind"] in ("file", "extend", "reopen"):
                outcome.healthy_disabled.add(test)
    if actions:
        sitegen("build")
        project.disabled = {key.split()[0]: entry[2] for key, entry in sitegen.skip_list().items()}


def _is_excused(sitegen: Any, number: int) -> bool:
    """Whether any of its failures is."""
    jobs = json.loads(sitegen("diagnose", "--pr", number, "--json").stdout)["jobs"]
    return any(failure["verdict"] in _EXCUSES for job in jobs for failure in job["failures"])


def _in_a_new_world(rates: Sequence[float], seed: int, *, retries: bool) -> Outcome:
    with FakeGitHub() as hub, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        variables = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": hub.name}
        with mock.patch.dict(os.environ, variables), mock.patch("time.sleep"):
            return simulate(Sitegen(hub, Path(folder)), rates, seed, retries=retries)


def main() -> None:
    file, *seeds = sys.argv[1:]
    rates = [failed / runs for failed, runs in json.loads(Path(file).read_bytes())]
    for seed in map(int, seeds or (1, 2, 3, 4)):
        retries = seed % 2 == 0
        outcome = _in_a_new_world(rates, seed, retries=retries)
        delays = outcome.delays
        print(
            f"Seed {seed}, {'with' if retries else 'without'} retries, {outcome.events}:\n"
            f"  healthy tests disabled: {len(outcome.healthy_disabled)}; questions: {outcome.questions}\n"
            f"  filed: {len(delays)} of the {len(outcome.flaked_thrice)} that flaked three times; days after the "
            f"third: median {statistics.median(delays):.1f}, 90th percentile {delays[len(delays) * 9 // 10]:.1f}\n"
            f"  real bugs excused: {outcome.bugs_excused} of {outcome.real_bugs}; "
            f"flakes excused: {outcome.flakes_excused} of {outcome.flakes_met}\n"
            f"  re-enabled: {outcome.resolved}, of which {outcome.resolved_too_soon} were not cured",
            flush=True,
        )


if __name__ == "__main__":
    main()
