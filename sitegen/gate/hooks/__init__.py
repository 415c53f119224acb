"""How the gate gets into each runner, under any wrapper: through the environment, with nothing installed.

A hook reports each test. When one fails, the hook asks the gate whether it is disabled, and if so mutes it. Where
the runner allows no muting, or the test takes its process down, the test is left out of a second run.
"""

from sitegen.gate.hooks.base import Hook
from sitegen.gate.hooks.javascript import JavaScript
from sitegen.gate.hooks.python import Python

HOOKS: tuple[type[Hook], ...] = (
    Python,
    JavaScript,
)
