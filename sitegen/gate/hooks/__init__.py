"""How the gate gets into each runner, under any wrapper: through the environment, with nothing installed.

A hook reports each test. When one fails, the hook asks the gate whether it is disabled, and if so mutes it. Where
the runner allows no muting, or the test takes its process down, the test is left out of a second run.
"""

from sitegen.gate.hooks.base import Hook
from sitegen.gate.hooks.cargo import Cargo
from sitegen.gate.hooks.go import Go
from sitegen.gate.hooks.gradle import Gradle
from sitegen.gate.hooks.javascript import JavaScript
from sitegen.gate.hooks.maven import Maven
from sitegen.gate.hooks.native import CTest, GoogleTest
from sitegen.gate.hooks.php import Php
from sitegen.gate.hooks.python import Python
from sitegen.gate.hooks.ruby import Ruby

HOOKS: tuple[type[Hook], ...] = (
    Python,
    JavaScript,
    Gradle,
    Maven,
    Ruby,
    Php,
    Go,
    Cargo,
    CTest,
    GoogleTest,
)
