"""Following a script, through task runners and other scripts, to the test runners that it starts."""

from sitegen.starter.tracing.tracer import Trace, trace

__all__ = ["Trace", "trace"]
