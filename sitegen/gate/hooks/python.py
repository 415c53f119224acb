"""pytest and unittest, also under tox. Python imports our `sitecustomize` as it starts."""

import random
import shutil

from sitegen.gate.hooks.base import INJECTED, Hook, Setting


class Python(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        copy = (setting.cache or setting.folder) / "python"  # which may get bytecode
        if not copy.exists():
            shutil.copytree(INJECTED / "python", copy)
        setting.prepend("PYTHONPATH", str(copy))
        # Python does not tell the hash seed that it chose, and a failure may depend on it.
        if "PYTHONHASHSEED" not in setting.environment:
            seed = str(random.randrange(1, 1 << 32))
            setting.environment.update(PYTHONHASHSEED=seed, SITEGEN_HASH_SEED=seed)
