"""The patch that `init` writes for a project's test steps."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.publishing.support import git, workflow, write
from tests.support import missing

HOSTED = "git+https://github.com/tools/sitegen.git@v1"
USES, SITE = "uses: tools/sitegen/gate@v1", "site: https://acme.github.io/widgets/"
CI = Path(".github/workflows/ci.yml")
HEAD = """\
# Ours.
on: [push, pull_request]
jobs:
  test:
    strategy: {matrix: {python: ["3.9", "3.13"]}}
    runs-on: ubuntu-latest
    steps:
    - run: pip install pytest tox   # not a test
"""
STEPS = {
    "plain": (
        "    - run: pytest -x  # fast\n",
        f"    - {USES}\n      with:\n        {SITE}\n        run: pytest -x  # fast\n",
    ),
    "keys on both sides": (
        """\
    - shell: bash  # for pipefail
      name: Test é
      if: ${{ !cancelled() }}
      # Why.
      run: |
        make build

        pytest -k 'a or b' \\
          --python=${{ matrix.python }} | tee log

      env: {A: on}
      working-directory: "api"
""",
        f"""\
    - {USES}
      with:
        {SITE}
        shell: bash  # for pipefail
        run: |
          make build

          pytest -k 'a or b' \\
            --python=${{{{ matrix.python }}}} | tee log
        working-directory: "api"
      name: Test é
      if: ${{{{ !cancelled() }}}}
      # Why.

      env: {{A: on}}
""",
    ),
    "folded, at the very end": (
        "    - run: >-\n        go test\n        -race ./...",
        f"    - {USES}\n      with:\n        {SITE}\n        run: >-\n          go test\n          -race ./...",
    ),
    "flow": (
        "    - {run: 'cargo test', name: T}\n",
        f"    - {{name: T, {USES}, with: {{site: \"https://acme.github.io/widgets/\", run: 'cargo test'}}}}\n",
    ),
    "anchors": (
        "    - &step\n      run: &script pytest\n    - *step\n    - run: *script\n",
        f"    - &step\n      {USES}\n      with:\n        {SITE}\n        run: &script pytest\n    - *step\n"
        f"    - {USES}\n      with:\n        {SITE}\n        run: *script\n",
    ),
}


def patched(sitegen, content):
    CI.parent.mkdir(parents=True, exist_ok=True)
    CI.write_bytes(content.encode())
    output = sitegen("init", "--from", HOSTED).stdout
    git("apply", "sitegen.patch")
    return output


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("name", STEPS)
def test_every_other_byte_stays(sitegen, repository, name, start, newline):
    before, after = (start + (HEAD + text).replace("\n", newline) for text in STEPS[name])
    patched(sitegen, before)
    assert CI.read_bytes() == after.encode()
    assert "git apply" not in sitegen("init", "--from", HOSTED).stdout


def test_the_result_passes_actionlint_and_takes_the_defaults_along(sitegen, repository):
    head = HEAD.replace("jobs:", "defaults: {run: {shell: 'bash -l {0}', working-directory: web}}\njobs:")
    head = head.replace("    steps:", "    defaults: {run: {working-directory: api}}\n    steps:")
    patched(sitegen, head + STEPS["keys on both sides"][0] + STEPS["plain"][0])
    own, inheriting = (step["with"] for step in workflow("ci")["jobs"]["test"]["steps"][1:])
    assert (own["shell"], inheriting["shell"], inheriting["working-directory"]) == (
        "bash",
        "bash -l {0}",
        "api",
    )
    linter = shutil.which("actionlint") or missing("actionlint")
    done = subprocess.run([linter], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_steps_that_must_stay_are_named(sitegen, repository):
    write(
        {
            ".github/workflows/release.yml": HEAD.replace("[push, pull_request]", "release")
            + "    - run: pytest"
        }
    )
    stay = (
        "    - run: pytest && twine upload dist/*\n"
        "    - {id: t, run: 'pytest; echo n=1 >> $GITHUB_OUTPUT'}\n"
        "    - run: echo ${{ steps.t.outputs.n }}\n"
        "    - run: sitegen gate --site x -- pytest\n"
        "    - uses: actions/download-artifact@v8\n"
    )
    output = patched(sitegen, HEAD + stay + STEPS["plain"][0])
    assert CI.read_text() == HEAD + stay + STEPS["plain"][1]
    assert "release.yml" not in output + Path("sitegen.patch").read_text()
    for words in ("step 2: it also publishes", "step 3: its outputs are used", "downloads every artifact"):
        assert words in output


@pytest.mark.parametrize("flags", [[], ["--from", "https://example.com/sitegen@v1"], ["--from", HOSTED[:-3]]])
def test_without_the_actions_address_it_says_how_to_give_it(sitegen, repository, flags):
    write({CI: HEAD + STEPS["plain"][0]})
    assert "run this again with `--from git+https://github.com/" in sitegen("init", *flags).stdout
    assert not Path("sitegen.patch").exists()


def test_a_file_of_the_patchs_name_is_kept(sitegen, repository):
    write({CI: HEAD + STEPS["plain"][0], "sitegen.patch": "Mine"})
    assert "in the way" in sitegen("init", "--from", HOSTED, exit_code=2).stderr
    assert Path("sitegen.patch").read_text() == "Mine"


def test_a_project_with_sphinx_docs_has_three_steps_left(sitegen, repository):
    write({"docs/conf.py": "html_theme = 'alabaster'"})
    steps = patched(sitegen, HEAD + STEPS["plain"][0]).partition("What is left:")[2]
    assert [line[:12] for line in steps.splitlines() if line[:1].isdigit()] == [
        "1. Switch Pa",
        "2. Run `git ",
        "3. Commit th",
    ]


def test_a_config_that_is_kept_is_offered_the_commands(sitegen, repository):
    write({"sitegen.yml": "source: ."})
    assert "run: pytest -x {tests}" in patched(sitegen, HEAD + STEPS["plain"][0])


def test_rerun_copies_the_projects_own_job(sitegen, repository):
    job = HEAD.replace("    steps:", "    needs: lint\n    env: {PORTS: 22:22}\n    steps:")
    write(
        {
            CI: job + "    - run: uv run pytest -q api\n      env: {FAST: on}\n    - run: make docs",
            "api/x.py": "",
        }
    )
    sitegen("init", "--rerun")
    rerun = workflow("sitegen-rerun")["jobs"]["test"]
    assert rerun["strategy"] == yaml.safe_load(HEAD)["jobs"]["test"]["strategy"]
    assert ("needs" in rerun, rerun["env"]) == (False, {"PORTS": "22:22"})
    install, tests, _ = rerun["steps"]
    assert (install["run"], tests["env"]) == ("pip install pytest tox", {"FAST": "on"})
    assert "uv run pytest -q api --disabled-tests=https://acme.github.io/widgets/" in tests["run"]


def test_rerun_is_only_for_pytest(sitegen, repository):
    write({CI: HEAD + "    - run: go test ./..."})
    assert "--rerun had no effect" in sitegen("init", "--rerun").stdout
    assert not Path(".github/workflows/sitegen-rerun.yml").exists()
