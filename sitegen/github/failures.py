"""The ways in which a request to GitHub can fail."""

from sitegen.errors import SitegenError


class GitHubError(SitegenError):
    pass


class NotFoundError(GitHubError):
    """It does not exist, has expired, or is hidden from this token."""


class ForbiddenError(GitHubError):
    """The token lacks a permission."""


class OutOfBudgetError(GitHubError):
    """No more requests may be made for now."""


class TransientError(GitHubError):
    """Asking again may work."""


class TooHeavyError(TransientError):
    """GitHub gave up on the request. Asking for less may work."""


class RateLimitedError(GitHubError):
    def __init__(self, wait_seconds: float | None) -> None:
        """None: GitHub named no time."""
        super().__init__("GitHub's rate limit was reached")
        self.wait_seconds = wait_seconds
