"""Runs in which a disabled test fails, by real runners. `python -m tests.gate.scenarios` records them anew."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.runners.real import MONOREPO, TOOLS, environment, portable

HERE = Path(__file__).parent
RUNNERS = yaml.safe_load((HERE / "scenarios.yml").read_text())
CASES = [(runner, case) for runner, project in RUNNERS.items() for case in ("ok", *project["cases"])]


class Scenario(NamedTuple):
    command: str
    report: str
    files: dict


def scenario(runner, name):
    project = RUNNERS[runner]
    case = project["cases"].get(name, {})
    then = case.get("then", project["then"])
    files = {
        path: text.replace("THEN", then) for path, text in (project["files"] | case.get("files", {})).items()
    }
    if model := project.get("like"):
        files[Path(model).name] = (MONOREPO / model).read_text()
    return Scenario(
        f"{project['command']} {case.get('flags', '')}".strip(), project.get("report", "out.xml"), files
    )


def lay_out(scene, folder):
    tools = {".mvn/maven.config": f"-o\n-Dmaven.repo.local={TOOLS}/m2\n"}
    for path, text in (scene.files | tools).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    if not (folder / "node_modules").exists():
        (folder / "node_modules").symlink_to(TOOLS / "node_modules")


def run(scene, folder):
    lay_out(scene, folder)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(
        scene.command, shell=True, cwd=folder, env=environment(), text=True, check=False, **pipes
    )
    reports = {
        str(path.relative_to(folder)): portable(path.read_text(), folder)
        for path in folder.glob(scene.report)
    }
    return {"code": done.returncode, "output": portable(done.stdout, folder), "reports": reports}


def recorded(runner, name):
    return json.loads((HERE / "recorded" / f"{runner}.json").read_text())[name]


if __name__ == "__main__":
    for runner in sys.argv[1:] or RUNNERS:
        runs = {}
        for name in ("ok", *RUNNERS[runner]["cases"]):
            with tempfile.TemporaryDirectory() as scratch:
                runs[name] = run(scenario(runner, name), Path(scratch))
        (HERE / "recorded" / f"{runner}.json").write_text(
            json.dumps(runs, indent=1, ensure_ascii=False) + "\n"
        )
