"""A repository that has a site, or a content/ folder, of its own."""

import shutil
import textwrap
from pathlib import Path

import pytest
import yaml

from tests.fake_github import TOKEN
from tests.publishing.support import DOCS_WORKFLOW, SOURCE, answering, commit, git, workflow, write
from tests.support import disabled

DOCS = ".github/workflows/docs.yml"
HUGO = {
    "hugo.toml": 'title = "Widgets"',
    "content/about.md": "---\ntitle: About us\n---\nPublic words",
    "content/posts/merger.md": "+++\ndraft = true\n+++\nSecret words",
    "templates/base.html": "{{ theirs }}",
}
IN_THEIR_SITE = "https://acme.github.io/widgets/flaky-tests/"
ELSEWHERE = "https://acme.github.io/widgets-flaky-tests/"


def branch_site(branch="gh-pages", path="/", **fields):
    return {"build_type": "legacy", "source": {"branch": branch, "path": path}, **fields}


@pytest.mark.parametrize(
    ("files", "pages", "url"),
    [
        ({DOCS: DOCS_WORKFLOW}, None, IN_THEIR_SITE),
        ({DOCS: DOCS_WORKFLOW.replace("branches: [main]", "tags: [v*]")}, None, ELSEWHERE),
        ({DOCS: "\ufeffjobs: {x: [uses: actions/deploy-pages@v4"}, None, ELSEWHERE),
        (
            {
                DOCS: "on: push\njobs: {docs: {uses: o/r/.github/workflows/d.yml@v1, permissions: {pages: write}}}"
            },
            None,
            ELSEWHERE,
        ),
        ({DOCS: "jobs: {docs: {environment: github-pages, steps: [uses: ./publish]}}"}, None, ELSEWHERE),
        ({"docs/.nojekyll": ""}, None, ELSEWHERE),
        ({DOCS: "jobs: {docs: {steps: [run: mkdocs gh-deploy --force]}}"}, None, IN_THEIR_SITE),
        ({"docs/_config.yml": ""}, None, ELSEWHERE),
        ({}, branch_site(html_url="https://widgets.example/"), "https://widgets.example/flaky-tests/"),
        ({}, branch_site("main", "/docs"), ELSEWHERE),
        ({}, {"build_type": "workflow"}, ELSEWHERE),
    ],
)
def test_init_keeps_it_and_says_where_the_report_goes(hub, sitegen, repository, files, pages, url):
    write(files | {"conftest.py": ""})
    hub.pages = pages
    output = sitegen("init", "--rerun", "--diagnose").stdout
    assert f", at {url}\n" in output
    assert {name: Path(name).read_text() for name in files} == files
    for ours in Path(".github/workflows").glob("sitegen*"):
        assert ("deploy-pages" in ours.read_text(), url in ours.read_text()) == (False, True)
    assert "replace" not in sitegen("doctor").stdout


@pytest.mark.parametrize(
    ("old", "new", "obstacle"),
    [
        ("[main]", "[production]", "does not run on pushes to the default branch"),
        ("[main]", "[main]\n    paths: [VERSION]", "waits for certain files"),
        ("\non:", "\non:\n  workflow_dispatch: {inputs: {version: {required: true}}}", "without inputs"),
        ("./public", "${{ runner.temp }}/site", "uploads no folder"),
        ("actions/upload-pages-artifact@v5", "builder/action@v1", "uploads no folder"),
        ("  docs:", "  release: {steps: [run: make release]}\n  docs:", "also runs the job `release`"),
        ("  docs:", "  docs:\n    if: github.event_name == 'push'", "has the condition"),
        (
            "deploy-pages@v5",
            "deploy-pages@v5\n        if: github.ref == 'refs/heads/stable'",
            "has the condition",
        ),
        ("  docs:", "  docs:\n    if: ${{ github.ref == 'refs/heads/main' && success() }}", None),
    ],
)
def test_only_a_plain_workflow_is_started_every_hour_unasked(sitegen, repository, old, new, obstacle):
    write({DOCS: DOCS_WORKFLOW.replace(old, new)})
    output = sitegen("init").stdout
    assert f", at {ELSEWHERE if obstacle else IN_THEIR_SITE}\n" in output
    if obstacle:
        assert obstacle in output
        Path(".github/workflows/sitegen.yml").unlink()
        assert obstacle in sitegen("init", "--sub-path", "ci").stderr
        assert obstacle in sitegen("doctor").stdout


def test_a_site_that_init_could_not_see_is_not_replaced(hub, sitegen, runner):
    write({runner.deployed / "index.html": "Theirs"})
    sitegen("init", "--from", SOURCE)
    assert not runner.run(workflow())
    assert "serves a site that is not sitegen's" in runner.log
    assert (runner.deployed / "index.html").read_text() == "Theirs"

    hub.pages = {"build_type": "workflow", "html_url": runner.base_url}
    assert "replaces this repository's Pages site" in sitegen("doctor").stdout
    Path(".github/workflows/sitegen.yml").unlink()
    sitegen("init", "--from", SOURCE, "--own-pages")
    assert runner.run(workflow()), runner.log


def test_pages_that_serves_nothing_or_the_report_is_no_site(hub, sitegen, runner):
    hub.pages = {"build_type": "workflow", "html_url": runner.base_url}
    for _ in range(2):
        assert "will be this repository's Pages site" in sitegen("init", "--from", SOURCE).stdout
        assert runner.run(workflow()), runner.log
        Path(".github/workflows/sitegen.yml").unlink()


def test_doctor_corrects_a_branch_that_was_guessed(hub, sitegen, repository):
    write({DOCS: "run: mkdocs gh-deploy --remote-branch www"})
    sitegen("init")
    hub.pages = branch_site("www")
    assert "gh-pages, which Pages does not serve" in sitegen("doctor").stdout
    Path(".github/workflows/sitegen.yml").unlink()
    sitegen("init")
    assert workflow()["env"]["SITE_BRANCH"] == "www"


def test_a_branch_is_a_sign_also_without_a_token(sitegen, repository, monkeypatch):
    commit()
    git("update-ref", "refs/remotes/origin/gh-pages", "HEAD")
    monkeypatch.delenv("GITHUB_TOKEN")
    result = sitegen("init")
    assert IN_THEIR_SITE in result.stdout
    assert "could not be asked" in result.stderr


def test_what_is_no_sign(sitegen, repository):
    write({DOCS: "# one day: actions/deploy-pages", "docs/conf.py": "html_theme = 'a'", **HUGO})
    assert "will be this repository's Pages site" in sitegen("init").stdout


def test_the_user_has_the_last_word_and_a_later_init_keeps_the_address(hub, sitegen, repository):
    write(HUGO | {"conftest.py": ""})
    assert "--pages-repo" in sitegen("init", "--sub-path", "ci", exit_code=2).stderr
    assert "must look like" in sitegen("init", "--sub-path", "../x", exit_code=2).stderr
    sitegen("init", "--pages-repo", "acme/health")
    sitegen("init", "--rerun")
    assert "https://acme.github.io/health/disabled-tests.json" in str(workflow("sitegen-rerun"))
    assert "Move that file away" in sitegen("init", "--own-pages", exit_code=2).stderr
    commit()
    Path(".github/workflows/sitegen.yml").unlink()
    sitegen("init", "--quarantine")
    assert workflow()["env"]["SITE_REPOSITORY"] == "acme/health"
    Path(".github/workflows/sitegen.yml").unlink()
    sitegen("init", "--own-pages")
    assert "deploy-pages" in str(workflow())


@pytest.mark.parametrize("status", [401, 404], ids=["behind a login", "with no home page"])
@pytest.mark.parametrize("deployer", ["Docs", None])
def test_a_site_that_cannot_be_seen_is_not_replaced(hub, sitegen, runner, status, deployer):
    sitegen("init", "--from", SOURCE)
    with answering(lambda request: (status, b"")) as runner.base_url:
        hub.pages = {"build_type": "workflow", "html_url": runner.base_url}
        hub.deployments = [("ACTIVE", deployer and hub.run(workflow=deployer)), *[("FAILURE", None)] * 120]
        assert not runner.run(workflow())
        assert f"a site that {'docs.yml' if deployer else 'another program'} deployed" in runner.log
        assert "replaces this repository's Pages site" in sitegen("doctor").stdout
        hub.pages = branch_site()
        assert not runner.run(workflow())
        assert "serves the branch gh-pages" in runner.log
    assert list(runner.deployed.iterdir()) == []


def test_doctor_notices_a_site_that_came_later(hub, sitegen, repository):
    sitegen("init")
    commit()
    assert "0 problems" in sitegen("doctor", "--strict").stdout
    write({DOCS: DOCS_WORKFLOW})
    assert "sitegen.yml replaces this repository's Pages site" in sitegen("doctor").stdout
    assert "replaces" in sitegen("init").stderr
    Path(".github/workflows/sitegen.yml").unlink()
    assert IN_THEIR_SITE in sitegen("init").stdout
    assert "path: public/flaky-tests" in sitegen("doctor").stdout


def published_words(sitegen):
    sitegen("build", "--strict", "--out", sitegen.site)
    everything = b"".join(sitegen.files().values())
    return [word for word in ("Public words", "Secret words") if word.encode() in everything]


@pytest.mark.parametrize("with_init", [True, False])
@pytest.mark.parametrize(
    "files",
    [
        HUGO,
        {"config.yaml": "baseURL: /", "content/a.md": "Public words"},
        {"content/_index.md": "Public words"},
        {"eleventy.config.js": "", "content/a.md": "---\ndate: 2026-01-01\n---\nPublic words"},
    ],
    ids=["Hugo", "an older Hugo", "its config is elsewhere", "Eleventy"],
)
def test_another_generators_content_is_neither_written_to_nor_published(
    sitegen, repository, files, with_init
):
    write(files)
    before = sorted(Path("content").rglob("*"))
    if with_init:
        assert "Wrote .github/sitegen/index.md" in sitegen("init").stdout
    assert (published_words(sitegen), sorted(Path("content").rglob("*"))) == ([], before)


def test_init_does_not_adopt_a_folder_that_it_finds(sitegen, repository):
    write({"content/lesson.md": "Public words"})
    assert "will not use content/" in sitegen("init").stdout
    assert (published_words(sitegen), Path("content/index.md").exists()) == ([], False)


def test_init_names_the_pages_that_an_earlier_config_publishes(sitegen, repository):
    write({"sitegen.yml": "", "content/lesson.md": "Public words"})
    assert "content/ has 1 page, which the report will publish" in sitegen("init").stdout


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"mkdocs.yml": "", "next.config.js": ""},
        {"hugo.toml": 'contentDir = "docs"'},
        {"hugo.toml": "", "sitegen.yml": "site: {content: content}"},
    ],
)
def test_a_content_folder_that_is_ours_goes_on_working(sitegen, repository, files):
    write({"content/about.md": "---\ntitle: About\n---\nPublic words", **files})
    assert published_words(sitegen) == ["Public words"]


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ndraft: true\n---",
        "\ufeff---\r\nDraft: 'yes'\r\norder: soon\r\n---",
        "+++\ndraft = true\n+++",
        '{\n  "title": "Plan",\n  "draft": true\n}',
        "---\npublished: false\n---",
    ],
)
def test_no_draft_is_published(sitegen, repository, front_matter):
    drafts = "a.md", "index.md", "guides/reading.md", "launch/index.md"
    write({"content/launch/details.md": "Secret words", "content/launch/more/faq.md": "Secret words"})
    write({f"content/{name}": f"{front_matter}\nSecret words" for name in drafts})
    write({"content/launch/plan.svg": "Secret words", "content/b.md": "---\ndraft: false\n---\nPublic words"})
    assert published_words(sitegen) == ["Public words"]
    assert (sitegen.site / "guides/reading/index.html").exists()


def host(runner, name, branch=None, files=()):
    """A repository on the runner's git server."""
    remote = runner.server / name
    git("init", "-q", "--bare", remote)
    if branch:
        work = runner.scratch / "their-site"
        git("init", "-q", work)
        write({work / path: text for path, text in files.items()})
        git("-C", work, "add", "-A")
        git("-C", work, "commit", "-qm", "Their site")
        git("-C", work, "push", "-q", remote, f"HEAD:refs/heads/{branch}")
    return remote


def serve_branch(runner, remote, branch, folder=""):
    """Pages follows that branch."""

    def after_step(step):
        if "sitegen pages push" in step.get("run", "") and git("-C", remote, "branch", "--list", branch):
            shutil.rmtree(runner.deployed)
            git("clone", "-q", "--branch", branch, remote, runner.deployed / folder)

    runner.after_step = after_step


def with_address(url):
    jobs = workflow()
    jobs["env"]["SITE_URL"] = url
    return jobs


def test_the_report_joins_a_site_on_a_branch(hub, sitegen, runner):
    theirs = {"docs/index.html": "Theirs", "docs/CNAME": "widgets.example", "notes.txt": "Theirs"}
    remote = host(runner, "acme/widgets", "pages", theirs)
    first_commit = git("-C", remote, "rev-parse", "pages")
    hub.pages = branch_site("pages", "/docs", html_url=f"{runner.base_url}/docs/")
    serve_branch(runner, remote, "pages")
    write({"sitegen.yml": "", "content/old.md": "Soon gone"})
    sitegen("init", "--from", SOURCE)
    assert runner.run(workflow()), runner.log
    Path("content/old.md").unlink()
    issue = hub.issue(disabled("test_add"))
    assert runner.run(workflow(), "issues"), runner.log

    page = issue.comments[0].fields["body"].rpartition(f"{runner.base_url}/")[2]
    assert page.startswith("docs/flaky-tests/tests/")
    assert (runner.deployed / page / "index.html").exists()
    assert not (runner.deployed / "docs/flaky-tests/old").exists()
    changed = git("-C", remote, "diff", "--name-only", first_commit, "pages").splitlines()
    assert [path for path in changed if not path.startswith("docs/flaky-tests/")] == []
    assert git("-C", remote, "rev-parse", "pages^") == first_commit


@pytest.mark.parametrize("theirs", ["flaky-tests/essay.html", "flaky-tests"])
def test_a_folder_of_theirs_is_never_taken(hub, sitegen, runner, theirs):
    remote = host(runner, "acme/widgets", "gh-pages", {theirs: "Theirs"})
    hub.pages = branch_site(html_url=runner.base_url)
    sitegen("init", "--from", SOURCE)
    assert not runner.run(workflow())
    assert "that sitegen did not write" in runner.log
    assert git("-C", remote, "log", "--format=%s", "gh-pages") == "Their site"


def test_the_report_as_another_repositorys_site(hub, sitegen, runner):
    write({"docs/CNAME": "widgets.example"})
    remote = host(runner, "acme/widgets-flaky-tests")
    serve_branch(runner, remote, "gh-pages")
    sitegen("init", "--from", SOURCE)
    issue, jobs = hub.issue(disabled("test_add")), with_address(runner.base_url)
    assert not runner.run(jobs)
    assert ("SITEGEN_PAGES_TOKEN" in runner.log, issue.comments) == (True, [])
    runner.secrets["SITEGEN_PAGES_TOKEN"] = TOKEN
    for _ in range(2):
        assert runner.run(jobs), runner.log
    assert (len(issue.comments), git("-C", remote, "rev-list", "--count", "gh-pages")) == (1, "1")


def test_the_report_joins_a_site_that_a_workflow_deploys_once_its_owners_add_the_step(hub, sitegen, runner):
    write({DOCS: DOCS_WORKFLOW})
    remote = host(runner, "acme/widgets")
    output = sitegen("init", "--from", SOURCE).stdout
    hub.files[DOCS], issue = DOCS_WORKFLOW, hub.issue(disabled("test_add"))
    jobs = with_address(f"{runner.base_url}/flaky-tests/")
    assert not runner.run(jobs)
    assert ("must check that branch out" in runner.log, hub.dispatches, issue.comments) == (True, [], [])

    lines = output.partition("No workflow here")[0].splitlines(keepends=True)
    printed = "".join(line for line in lines if line.startswith("      "))
    [step] = yaml.safe_load(textwrap.dedent(printed))
    edited = DOCS_WORKFLOW.replace("make docs\n", f"make docs\n{printed}").replace(
        "on:\n", "on:\n  workflow_dispatch:\n"
    )
    write({DOCS: edited})
    hub.files[DOCS] = edited
    serve_branch(runner, remote, step["with"]["ref"], step["with"]["path"].removeprefix("public/"))
    assert runner.run(jobs), runner.log
    assert (hub.dispatches, len(issue.comments)) == (["docs.yml"], 1)
    assert "0 problems" in sitegen("doctor").stdout
