"""The gate's action, whose scripts run for real. Only `make packaging` lets it download anything."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.publishing.gate_step import Job
from tests.publishing.support import write
from tests.support import disabled, missing

# Stands in for uv: the environment that it makes is the one that runs these tests.
UV = f"""#!/bin/sh
echo "$1" >> "$RUNNER_TEMP/uv-calls"
if [ "$1" = venv ]; then
  mkdir -p env/bin
  printf '#!/bin/sh\\nexec "{sys.executable}" "$@"\\n' > env/bin/python
  chmod +x env/bin/python
fi
"""
PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider"
SUITE = "class TestCart:\n  def test_add(self): raise KeyError('sku')\n  def test_pay(self): pass\n"


def put_on_path(monkeypatch, folder, name, script):
    write({folder / name: script})
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def job(hub, sitegen, repository, tmp_path, monkeypatch):
    hub.issue(disabled("test_add"))
    sitegen("build", "--out", sitegen.site)
    monkeypatch.setenv("SITEGEN_NOW", hub.now.isoformat())
    put_on_path(monkeypatch, tmp_path / "tools", "uv", UV)
    write({"api/test_cart.py": SUITE})
    return Job(repository, tmp_path / "temp")


def step(job, script, env=None, **inputs):
    site = job.temp.with_name("site")
    return job.run({"with": {"run": script, "site": str(site), **inputs}, "env": env or {}})


def test_a_muted_failure_leaves_the_job_green_and_reaches_the_site(hub, sitegen, job):
    sitegen.configure(actions={"artifacts": ["junit-*"]})
    run = hub.run()
    run.job("tests (macos)", "failure", log="error: no space left")
    job.id = run.job("tests (windows)").id
    assert step(job, f"{PYTEST} --junitxml=own.xml", **{"working-directory": "api"}) == 0, job.log
    for name, content in job.artifacts.items():
        run.artifact(name, content)
    run.artifact("junit-windows", Path("api/own.xml").read_bytes())
    sitegen("build", "--out", sitegen.site, "--config", sitegen.folder / "sitegen.yml")
    test = sitegen.test("test_add")
    assert (test["results"], list(test["verdicts"])) == (
        {"passed": 0, "failed": 1, "skipped": 0},
        ["windows"],
    )


def test_a_red_step_uploads_too_and_two_steps_share_one_installation(job):
    write({"api/test_more.py": "def test_new(): assert False"})
    assert step(job, f"{PYTEST} api") == 1
    assert step(job, f"{PYTEST} api/test_cart.py\nexit 7") == 7
    assert len(job.artifacts) == 2
    assert (job.temp / "uv-calls").read_text().split().count("venv") == 1


@pytest.mark.parametrize(
    ("shell", "container", "script", "code"),
    [
        ("", "", "false | true\n[[ -n $BASH ]]", 0),
        ("", "", "false\ntrue", 1),
        ("", "c0ffee", 'test "$(basename "$(tr "\\0" "\\n" < /proc/$$/cmdline | head -1)")" = sh', 0),
        ("bash", "", "false | true", 1),
        ("bash {0}", "", "false\ntrue", 0),
        ('sh -c ". {0}; exit 4"', "", "true", 4),
        ("python", "", "import sys; sys.exit(3 if __file__.endswith('.py') else 0)", 3),
        ("pwsh", "", "sh -c 'exit 5'", 1),
        ("pwsh", "", "Get-Item nothing\nexit 0", 1),
        ("pwsh", "", "Write-Output 'é'", 0),
        ("fish", "", "true", 1),
    ],
)
def test_the_script_gets_githubs_shell(job, shell, container, script, code):
    if shell == "pwsh" and not shutil.which("pwsh"):
        pytest.skip("needs pwsh")
    job.container = container
    assert step(job, script, shell=shell) == code, job.log


def test_the_script_has_its_own_environment_and_no_token(job):
    theirs = {"PYTHONPATH": "src", "PYTHONHOME": "/nowhere", "GREETING": "it's ${HOME}"}
    assert step(job, "env -0 > seen", env=theirs, platform="cuda\nrocm", timeout="30") == 0, job.log
    text = Path("seen").read_text()
    seen = dict(line.split("=", 1) for line in text.split("\0")[:-1])
    assert (job.token in text, "SITEGEN_STEP" in text) == (False, False)
    assert (seen["GREETING"], seen["PYTHONHOME"]) == (theirs["GREETING"], "/nowhere")
    assert "src" in seen["PYTHONPATH"].split(os.pathsep)
    assert seen["PATH"].endswith(os.environ["PATH"])
    assert str(job.temp) not in seen["PATH"]


@pytest.mark.parametrize(("selection", "code"), [("test_pay", 0), ("test_add", 1)])
def test_without_sitegen_the_tests_run_as_before(job, tmp_path, monkeypatch, selection, code):
    put_on_path(monkeypatch, tmp_path / "broken", "uv", '#!/bin/sh\n[ "$1" = --version ]')
    assert step(job, f"{PYTEST} -k {selection}", **{"working-directory": "api"}) == code
    assert "::warning title=sitegen::" in job.log
    assert ("1 deselected" in job.log, job.artifacts) == (True, {})


def test_without_python_it_gets_uv_from_its_installer(job, tmp_path, monkeypatch):
    bare = tmp_path / "bare"
    installer = f'mkdir -p "$UV_UNMANAGED_INSTALL"; cp {tmp_path}/tools/uv "$UV_UNMANAGED_INSTALL"'
    put_on_path(monkeypatch, bare, "curl", f"#!/bin/sh\necho '{installer}' > uv-installer.sh")
    for name in ("sh", "cat", "chmod", "cksum", "cp", "cut", "mkdir", "rm", "sed", "touch"):
        (bare / name).symlink_to(shutil.which(name) or missing(name))
    monkeypatch.setenv("PATH", str(bare))
    assert step(job, "exit 6") == 6
    assert "::warning" not in job.log


@pytest.mark.packaging
def test_it_really_installs(job, tmp_path):
    (tmp_path / "tools/uv").write_text("#!/bin/sh\nexit 1")
    assert step(job, f"{PYTEST} api", env={"UV_PYTHON_DOWNLOADS": "never"}) == 0, job.log
    assert len(job.artifacts) == 1
