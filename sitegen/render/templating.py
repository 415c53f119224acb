"""The Jinja environment, and the filters that put values into words."""

import re
from collections.abc import Iterable, MutableMapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from sitegen.errors import UsageError
from sitegen.model import OTHER_PLATFORM, iso
from sitegen.render import charts
from sitegen.render.markdown import comment_html
from sitegen.report.entities import Test
from sitegen.resources import TEMPLATES
from sitegen.text import day, listing, plural, shorten

_PLACEHOLDER = re.compile(r"&lt;[a-z]+&gt;")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9][_./])(?=\w)")


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each page and each include copies these, and Jinja's own ChainMap is slow to copy."""
        return {**self.globals, **(d or {})}


class Templates:
    """A project's template replaces the bundled one of its name, which it can extend as `sitegen/NAME`."""

    def __init__(self, own_folder: Path, base_url: str | None, **site_wide: Any) -> None:
        self.base_url = base_url
        own, bundled = jinja2.FileSystemLoader(own_folder, "utf-8-sig"), jinja2.FileSystemLoader(TEMPLATES)
        self._environment = _Environment(
            loader=jinja2.ChoiceLoader([own, bundled, jinja2.PrefixLoader({"sitegen": bundled})]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.globals.update(site_wide, base_url=base_url, bar=charts.bar, trend=charts.trend)
        self._environment.filters.update(
            code_spans=code_spans,
            comment=comment_html,
            mentions=mentions,
            day=day,
            external=external,
            facts=facts,
            headline=headline,
            listing=listing,
            platforms=platforms,
            plural=plural,
            shorten=shorten,
            time=time_tag,
            wrappable=wrappable,
        )

    def render(self, name: str, /, **values: Any) -> str:
        try:
            return self._environment.get_template(name).render(values)
        except jinja2.TemplateSyntaxError as error:
            raise UsageError(f"The template {error.filename}, line {error.lineno}: {error.message}") from None
        except jinja2.TemplateNotFound as error:
            raise UsageError(f"The template {name} asks for {error.name}, which does not exist.") from None
        except (jinja2.TemplateError, RecursionError, UnicodeDecodeError) as error:
            raise UsageError(f"The template {name} failed: {error}") from None


@lru_cache(maxsize=4096)
def time_tag(moment: datetime) -> Markup:
    """A fixed date. The script makes it relative, so that pages need no rebuilding as time passes."""
    return Markup(f'<time datetime="{iso(moment)}">{day(moment)}</time>')


def external(url: str) -> str:
    """A link from outside may only lead to the web."""
    return url if url.lower().startswith(("https://", "http://")) else "#"


def code_spans(text: str) -> Markup:
    """Our own sentences mark code with backticks. What stands between them may be a stranger's."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


def facts(test: Test, aside: str | None) -> str:
    """The line under a test's name in a list."""
    issues = (f"#{number}" for number in test.issue_numbers[-3:])
    where = ", ".join(name for name in test.seen_on[:6] if name != OTHER_PLATFORM)
    return " · ".join(filter(None, (shorten(test.suite, 120), *issues, where, aside)))


def mentions(logins: Iterable[str]) -> str:
    return " ".join(["cc", *(f"@{login}" for login in logins)])


def platforms(names: Iterable[str]) -> str:
    return listing(names) or "all platforms"


@lru_cache(maxsize=4096)
def headline(text: str) -> Markup:
    return Markup(_PLACEHOLDER.sub(r"<var>\g<0></var>", str(escape(text))))


def wrappable(name: str) -> Markup:
    """Let a long name break after its underscores, not in the middle of a word."""
    return Markup(_WORD_BREAK.sub("<wbr>", str(escape(name)))) if len(name) > 24 else escape(name)
