"""One repository's REST and GraphQL APIs on loopback, with a settable clock and faults on demand."""

from tests.fake_github.server import TOKEN, FakeGitHub

__all__ = ["TOKEN", "FakeGitHub"]
