"""The REST endpoints under /repos/OWNER/NAME."""

import hashlib
import re
from datetime import timedelta
from pathlib import PurePosixPath

from tests.fake_github.world import stamp

RUN_CAP = 1000


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


class Download(bytes):
    """Content that is served by a redirect to the storage host."""


class Moved(str):
    """The path that a request is redirected to."""


class Rest:
    def __init__(self, world, params, body):
        self.world, self.params, self.body = world, params, body

    def answer(self, method, path):
        if re.fullmatch("/repos/[^/]+/[^/]+", path):
            return {"private": self.world.private and path == f"/repos/{self.world.name}"}
        line = f"{method} {path.removeprefix(f'/repos/{self.world.name}')}"
        for pattern, handler in ROUTES.items():
            if match := re.fullmatch(pattern, line):
                try:
                    return handler(
                        self, *(int(part) if part.isdecimal() else part for part in match.groups())
                    )
                except (LookupError, StopIteration):
                    raise Refusal(404, "Not Found") from None
        raise AssertionError(f"The fake has no route for {line}")

    def page(self, rows, key=None, cap=None):
        size, number = int(self.params.get("per_page", 30)), int(self.params.get("page", 1))
        shown = rows[:cap][(number - 1) * size : number * size]
        return {"total_count": len(rows), key: shown} if key else shown

    def permission(self, login):
        return {"permission": "write" if login in self.world.writers else "read"}

    def branch(self, name):
        if name in self.world.former_branches:
            return Moved(f"/repos/{self.world.name}/branches/{self.world.default_branch}")
        if name not in (self.world.default_branch, *(run.branch for run in self.world.runs)):
            raise Refusal(404, "Branch not found")
        return {"name": name}

    def pages(self):
        if not self.world.pages:
            raise Refusal(404, "Not Found")
        return self.world.pages

    def dispatch(self, workflow):
        assert self.body["ref"] == self.world.default_branch
        self.world.dispatches.append(workflow)

    def workflows(self):
        flows = {
            run.path: {"id": _workflow_id(run), "name": run.workflow, "path": run.path}
            for run in self.world.runs
        }
        for path in self.world.idle_workflows:
            flows[path]["state"] = "disabled_inactivity"
        return self.page(list(flows.values()), "workflows")

    def runs(self, workflow=None):
        low, _, high = self.params.get("created", "").removeprefix(">=").partition("..")
        found = [
            run
            for run in sorted(self.world.runs, key=lambda run: (run.created_at, run.id), reverse=True)
            if low <= stamp(run.created_at) <= (high or "~")
            and workflow in (None, _workflow_id(run), PurePosixPath(run.path).name)
            and self.params.get("branch", run.branch) == run.branch
            and self.params.get("event", run.event) == run.event
            and self.params.get("status", run.conclusion) == run.conclusion
            and self.params.get("head_sha", run.sha) == run.sha
        ]
        listing = self.page(found, "workflow_runs", RUN_CAP)
        return listing | {"workflow_runs": [self.shape_run(run) for run in listing["workflow_runs"]]}

    def find_run(self, run_id):
        return next(run for run in self.world.runs if run.id == run_id)

    def shape_run(self, run):
        return {
            "id": run.id,
            "name": run.run_name or run.workflow,
            "workflow_id": _workflow_id(run),
            "path": run.path,
            "event": run.event,
            "head_branch": run.branch,
            "head_sha": run.sha,
            "pull_requests": [{"number": run.pull}] if run.pull else [],
            "head_commit": {"message": run.message},
            "head_repository": {"full_name": run.fork or self.world.name},
            "html_url": f"https://github.com/{self.world.name}/actions/runs/{run.id}",
            "status": "completed" if run.finished else "in_progress",
            "conclusion": run.conclusion,
            "run_attempt": run.attempt,
            "created_at": stamp(run.created_at),
            "updated_at": stamp(run.created_at),
        }

    def jobs(self, run_id):
        run = self.find_run(run_id)
        rows = [
            {
                "id": job.id,
                "name": job.name,
                "status": "completed" if job.conclusion else "in_progress",
                "conclusion": job.conclusion,
                "run_attempt": job.attempt,
                "started_at": stamp(job.started_at),
                "completed_at": stamp(job.started_at + timedelta(minutes=1)) if job.conclusion else None,
                "html_url": f"{self.shape_run(run)['html_url']}/job/{job.id}",
                "labels": job.labels,
                "runner_id": 7 if job.has_runner else None,
                "steps": [{"name": "Set up job"}] if job.has_runner else [],
            }
            for job in run.jobs
            if self.params.get("filter") == "all" or job.attempt == run.attempt
        ]
        return self.page(rows, "jobs")

    def artifacts(self, run_id=None):
        rows = [
            {
                "id": artifact.id,
                "name": artifact.name,
                "size_in_bytes": len(artifact.content),
                "expired": artifact.expired,
                "created_at": stamp(artifact.created_at),
                "digest": f"sha256:{hashlib.sha256(artifact.content).hexdigest()}",
                "workflow_run": {"id": run.id, "head_branch": run.branch},
            }
            for run in ([self.find_run(run_id)] if run_id else self.world.runs)
            for artifact in run.artifacts
            if self.params.get("name", artifact.name) == artifact.name
        ]
        return self.page(sorted(rows, key=lambda row: -row["id"]), "artifacts")

    def artifact_zip(self, artifact_id):
        artifact = next(each for run in self.world.runs for each in run.artifacts if each.id == artifact_id)
        if artifact.expired:
            raise Refusal(410, "Artifact has expired")
        return Download(artifact.content)

    def delete_artifact(self, artifact_id):
        for run in self.world.runs:
            run.artifacts = [each for each in run.artifacts if each.id != artifact_id]

    def job_log(self, job_id):
        job = next(each for run in self.world.runs for each in run.jobs if each.id == job_id)
        if job.log is None:
            raise Refusal(410, "Server Error")
        return Download(job.log)

    def caches(self):
        rows = [
            {"id": n, "created_at": stamp(at), "size_in_bytes": len(content)}
            for n, (key, at, content) in self.world.caches.items()
            if key.startswith(self.params["key"])
        ]
        return self.page(rows, "actions_caches")

    def delete_cache(self, cache_id):
        del self.world.caches[cache_id]

    def issues(self):
        assert self.params["state"] == "all"
        rows = [
            {"number": issue.number, "body": issue.body, "closed_at": stamp(issue.closed_at)}
            for issue in self.world.issues.values()
            if issue.author == self.params["creator"] and stamp(issue.updated_at) >= self.params["since"]
        ]
        return self.page(rows)

    def thread(self, number):
        return self.world.pulls[number].thread if number in self.world.pulls else self.world.issues[number]

    def comments(self, number):
        comments = self.thread(number).comments
        return self.page(
            [{"id": c.id, "user": {"login": c.actor}, "body": c.fields["body"]} for c in comments]
        )

    def text(self):
        if len(self.body["body"]) > 65_536:
            raise Refusal(422, "Body is too long")
        return self.body["body"]

    def add_comment(self, number):
        if self.thread(number).locked:
            raise Refusal(403, "Unable to create comment because issue is locked.")
        return {"id": self.thread(number).comment(self.text(), by=self.world.viewer).id}

    def edit_comment(self, comment_id):
        threads = [*self.world.issues.values(), *(pull.thread for pull in self.world.pulls.values())]
        next(c for thread in threads for c in thread.comments if c.id == comment_id).fields["body"] = (
            self.text()
        )
        return {}

    def create_issue(self):
        issue = self.world.issue(self.body["title"], self.text(), author=self.world.viewer, labels=[])
        for label in self.body["labels"]:
            issue.label(label, by=self.world.viewer)
        return {"number": issue.number}

    def edit_issue(self, number):
        issue = self.world.issues[number]
        if "body" in self.body:
            issue.edit(self.text(), by=self.world.viewer)
        if "state" in self.body:
            (issue.close if self.body["state"] == "closed" else issue.reopen)(by=self.world.viewer)
        return {}

    def pull(self, number):
        pull = self.world.pulls[number]
        url = f"https://github.com/{self.world.name}/pull/{number}"
        refs = {
            "head": {"sha": pull.head},
            "base": {"sha": "tip", "ref": pull.base or self.world.default_branch},
        }
        return {"number": number, "title": pull.title, "body": pull.body, "html_url": url, **refs}

    def pull_commits(self, number):
        pull = self.world.pulls[number]
        commits = [
            *((f"own{n}", text) for n, text in enumerate(pull.commit_messages)),
            *((sha, "") for sha in pull.shas),
        ]
        return self.page([{"sha": sha, "commit": {"message": text}} for sha, text in commits])

    def compare(self, head):
        pull = next(pull for pull in self.world.pulls.values() if pull.head == str(head))
        return {"merge_base_commit": {"sha": pull.merge_base}}


def _workflow_id(run):
    return int(hashlib.sha256(run.path.encode()).hexdigest()[:6], 16)


ROUTES = {
    r"GET /branches/(.+)": Rest.branch,
    r"GET /pages": Rest.pages,
    r"GET /issues": Rest.issues,
    r"POST /issues": Rest.create_issue,
    r"GET /issues/(\d+)": lambda rest, number: {"number": number, "body": rest.world.issues[number].body},
    r"PATCH /issues/(\d+)": Rest.edit_issue,
    r"GET /issues/(\d+)/comments": Rest.comments,
    r"POST /issues/(\d+)/comments": Rest.add_comment,
    r"PATCH /issues/comments/(\d+)": Rest.edit_comment,
    r"GET /pulls": lambda rest: [rest.pull(number) for number in rest.world.pulls],
    r"GET /pulls/(\d+)": Rest.pull,
    r"GET /pulls/(\d+)/commits": Rest.pull_commits,
    r"GET /compare/tip\.\.\.(.+)": Rest.compare,
    r"GET /actions/caches": Rest.caches,
    r"DELETE /actions/caches/(\d+)": Rest.delete_cache,
    r"GET /collaborators/([^/]+)/permission": Rest.permission,
    r"GET /actions/workflows": Rest.workflows,
    r"GET /actions/workflows/([^/]+)/runs": Rest.runs,
    r"POST /actions/workflows/([^/]+)/dispatches": Rest.dispatch,
    r"GET /actions/runs": Rest.runs,
    r"GET /actions/runs/(\d+)": lambda rest, run_id: rest.shape_run(rest.find_run(run_id)),
    r"GET /actions/runs/(\d+)/jobs": Rest.jobs,
    r"GET /actions/runs/(\d+)/artifacts": Rest.artifacts,
    r"GET /actions/artifacts": Rest.artifacts,
    r"DELETE /actions/artifacts/(\d+)": Rest.delete_artifact,
    r"GET /actions/artifacts/(\d+)/zip": Rest.artifact_zip,
    r"GET /actions/jobs/(\d+)/logs": Rest.job_log,
}
