"""Jest, Vitest, Mocha, node:test and Playwright. Node loads our `preload.cjs` as it starts."""

import json

from sitegen.gate.hooks.base import INJECTED, Hook, Setting


class JavaScript(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        preload = json.dumps((INJECTED / "node/preload.cjs").as_posix(), ensure_ascii=False)
        setting.prepend("NODE_OPTIONS", f"--require {preload}", " ")
