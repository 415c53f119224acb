import os
from pathlib import Path

import pytest


@pytest.fixture
def step():
    def step(name):
        ran, mode = Path(os.environ["RAN"]), os.environ.get("FAILING")
        is_first = name not in ran.read_text().split()
        ran.write_text(f"{ran.read_text()}{name}\n")
        if mode == "all" or (not name.startswith("ok") and (mode == "some" or (mode == "once" and is_first))):
            raise ConnectionError(f"the lease of {name} was lost")

    return step
