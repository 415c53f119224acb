"""Loaded by each Python that the gated command starts. It waits for pytest, unittest or tox to be imported.

This folder runs in the project's interpreter: it needs only the standard library, and Python 3.7.
"""

import sys

# A project may still run tools under Python 2, so nothing here may be a syntax error to that.
if sys.version_info >= (3, 7):  # noqa: UP036
    import sitegen_startup

    sitegen_startup.start()
