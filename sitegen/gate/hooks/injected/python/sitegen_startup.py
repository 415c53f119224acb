"""Gets into pytest, unittest, tox and pipx at the moment that a process imports them."""

from __future__ import annotations

import contextlib
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # every process loads this, and `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_HERE = os.path.dirname(__file__)
# pytest's, by the variable that asks for each.
_PLUGINS = {
    "SITEGEN_SURVEY": "sitegen_survey",
    "SITEGEN_PERTURB": "sitegen_perturb",
}
_PERTURBED = ("TZ", "PYTHONHASHSEED")


def start() -> None:
    sys.meta_path.insert(0, _Watcher())
    _renew_hash_seed()
    # Run the sitecustomize that ours hides, such as Debian's or coverage's.
    others = [folder for folder in sys.path if not os.path.exists(os.path.join(folder, "sitegen_startup.py"))]
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if hidden and hidden.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(module)


HASH_SEED = os.environ.get("PYTHONHASHSEED", "")  # of this process


def _renew_hash_seed() -> None:
    """If the gate chose the seed, give child processes another, as they would have had without it."""
    if HASH_SEED and os.environ.get("SITEGEN_HASH_SEED") == HASH_SEED:
        seed = str(int.from_bytes(os.urandom(4), "big") or 1)
        os.environ["PYTHONHASHSEED"] = os.environ["SITEGEN_HASH_SEED"] = seed


def _into_pytest(config: Any) -> None:
    asked = (plugin for name, plugin in _PLUGINS.items() if name in os.environ)
    config.default_plugins += ("sitegen_pytest", *asked)  # a worker of xdist gets the gate without a variable


def _into_unittest(runner: Any) -> None:
    import sitegen_unittest

    sitegen_unittest.wrap(runner.TextTestRunner)


def _into_tox(api: Any) -> None:
    """Pass the gate's variables on to tox's environments, which get only those that the project names."""
    usual = api.ToxEnv.environment_variables.fget

    def environment_variables(tox_env: Any) -> dict[str, str]:
        variables: dict[str, str] = usual(tox_env)
        ours = {name: os.environ[name] for name in ("SITEGEN_GATE", *_PLUGINS) if name in os.environ}
        if ours:
            variables.update(ours)
            _put_on_path(variables)
            if "SITEGEN_VARIABLES" in os.environ:
                _pass_on_other_hooks(variables)
        if "SITEGEN_PERTURB" in os.environ:
            variables.update({name: os.environ[name] for name in _PERTURBED if name in os.environ})
        return variables

    api.ToxEnv.environment_variables = property(environment_variables)


def _into_pipx(util: Any) -> None:
    """Keep this folder on the path of what `pipx run` starts."""
    usual = util._fix_subprocess_env
    util._fix_subprocess_env = lambda *args, **options: _put_on_path(usual(*args, **options))


def _put_on_path(variables: dict[str, str]) -> dict[str, str]:
    if _HERE not in variables.get("PYTHONPATH", ""):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, (_HERE, variables.get("PYTHONPATH"))))
    return variables


def _pass_on_other_hooks(variables: dict[str, str]) -> None:
    for name in os.environ["SITEGEN_VARIABLES"].split():
        if name in os.environ:
            variables.setdefault(name, os.environ[name])


_WAYS_IN = {
    "_pytest.config": _into_pytest,
    "unittest.runner": _into_unittest,
    "tox.tox_env.api": _into_tox,
    "pipx.util": _into_pipx,
    "pipx.subprocess_runner": _into_pipx,  # in later releases
}


class _Watcher:
    """An import hook that finds nothing itself, and changes a module of _WAYS_IN once that has loaded."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in _WAYS_IN else None
        if spec:
            execute = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                execute(module)
                if module.__name__ == name and _HERE in sys.path:  # a script may have replaced the path
                    with contextlib.suppress(AttributeError):  # a release that we do not know stays as it is
                        _WAYS_IN[name](module)

            spec.loader.exec_module = exec_module
        return spec
