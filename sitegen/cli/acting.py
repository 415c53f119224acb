"""What the commands that write to GitHub share."""

from sitegen.act.apply import Applier
from sitegen.act.plan import Action
from sitegen.cli.project import Project


def carry_out(project: Project, actions: list[Action], *, apply: bool, as_json: bool = False) -> None:
    """Print the plan or, with `apply`, what was done of it."""
    project.console.check_warnings()
    if not apply:
        _print(project, actions, as_json)
        if actions:
            project.console.note("Nothing was written. Add --apply to do this.")
        return
    applier = Applier(project.writer, project.convention.bots, project.console)
    is_finished = False
    try:
        applier.apply(actions, project.config.github.max_writes)
        is_finished = True
    finally:
        if disabled := {url: project.now for action in applier.done for url in action.disables}:
            project.store.disabled_at.set((project.store.disabled_at.get() or {}) | disabled)
        if is_finished or applier.done or as_json:
            _print(project, applier.done, as_json)
    project.console.check_warnings()


def _print(project: Project, actions: list[Action], as_json: bool) -> None:
    if as_json:
        fields = ("kind", "issue", "tests", "reason")
        project.console.json(
            {"actions": [{name: getattr(each, name) for name in fields} for each in actions]}
        )
    else:
        project.console.result("\n".join(map(str, actions)) or "There is nothing to do.")
