"""The Jinja environment, and the filters that put values into words."""

import difflib
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from sitegen.core.disabled import with_site
from sitegen.errors import UsageError
from sitegen.model import iso
from sitegen.parallel import meanwhile
from sitegen.render.markdown import anchor_of, comment_html
from sitegen.resources import TEMPLATES
from sitegen.text import day, listing, plural, shorten

_PLACEHOLDER = re.compile(r"&lt;[a-z]+&gt;")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_PILL_WORDS = {"enabled": "re-enabled", "untracked": "no issue"}
_WORD_BREAK = re.compile(r"(?<=[a-z0-9][_./])(?=\w)")


class _MemoryCache(jinja2.BytecodeCache):
    """Compiled templates, kept for the life of the process: compiling takes most of a small site's rebuild."""

    compiled: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.compiled.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.compiled[bucket.key] = bucket.bytecode_to_string()


class Templates:
    """A project's template replaces the bundled one of its name, which it can extend as `sitegen/NAME`."""

    def __init__(
        self, own_folder: Path, shared: dict[str, object], filters: Iterable[Callable[..., object]]
    ) -> None:
        """Every template gets the `shared` values, and each of the `filters` under its function's name."""
        self._own_folder = own_folder.resolve()
        own, bundled = jinja2.FileSystemLoader(own_folder, "utf-8-sig"), jinja2.FileSystemLoader(TEMPLATES)
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader([own, bundled, jinja2.PrefixLoader({"sitegen": bundled})]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_MemoryCache(),
        )
        self._environment.globals.update(shared)
        self._environment.filters.update({function.__name__: function for function in (*_FILTERS, *filters)})
        self._environment.filters.update(comment=comment_html, time=time_tag)

    def compile_bundled(self) -> dict[str, bytes]:
        for name in jinja2.FileSystemLoader(TEMPLATES).list_templates():
            if name.endswith(".html"):
                self._environment.get_template(name)
        return _MemoryCache.compiled

    def warnings(self) -> Iterator[str]:
        """Yield one for each of the project's templates that replaces none, and that no other one names."""
        bundled = jinja2.FileSystemLoader(TEMPLATES).list_templates()
        names = jinja2.FileSystemLoader(self._own_folder).list_templates()
        own = {
            name: (self._own_folder / name).read_bytes() for name in names if name.endswith((".html", ".htm"))
        }
        for name in own:
            if name not in bundled and not any(
                name.encode() in text for key, text in own.items() if key != name
            ):
                meant = "".join(
                    f" Did you mean {each}?" for each in difflib.get_close_matches(name, bundled, n=1)
                )
                yield f"The template {name} is never used, since sitegen has none of that name.{meant}"

    def render(self, name: str, url: str, **values: object) -> str:
        try:
            return self._environment.get_template(name).render({"url": url, "root": root_of(url)} | values)
        except jinja2.TemplateSyntaxError as error:
            raise UsageError(f"The template {error.filename}, line {error.lineno}: {error.message}") from None
        except jinja2.TemplateNotFound as error:
            raise UsageError(f"The template {name} asks for {error.name}, which does not exist.") from None
        except (jinja2.TemplateError, RecursionError, UnicodeDecodeError) as error:
            raise UsageError(f"The template {name} failed: {error}") from None
        except Exception as error:  # a template can make any mistake that Python can
            frames = traceback.extract_tb(error.__traceback__)
            own = [
                frame for frame in frames if Path(frame.filename).resolve().is_relative_to(self._own_folder)
            ]
            if not own:
                raise
            raise UsageError(f"The template {own[-1].filename}, line {own[-1].lineno}: {error}") from None


@contextmanager
def compiling(filters: Iterable[Callable[..., object]]) -> Iterator[None]:
    """Have another core compile the bundled templates while the block runs."""
    if _MemoryCache.compiled:
        yield
        return
    with meanwhile(lambda: Templates(TEMPLATES, {}, filters).compile_bundled()) as compiled:
        yield
        _MemoryCache.compiled.update(compiled() or {})


def root_of(url: str) -> str:
    """Return the relative path from a page to the top of the site."""
    return "../" * url.count("/")


@lru_cache(maxsize=4096)
def time_tag(moment: datetime) -> Markup:
    """Return a fixed date. The script makes it relative, so that pages need no rebuilding as time passes."""
    return Markup(f'<time datetime="{iso(moment)}">{day(moment)}</time>')


def minute(moment: datetime) -> str:
    return f"{day(moment)}, {moment:%H:%M} UTC"


def external(url: str) -> str:
    """Return the URL if it leads to the web, as a link from outside must, or else `#`."""
    return url if url.lower().startswith(("https://", "http://")) else "#"


def code_spans(text: str) -> Markup:
    """Return one of our sentences as HTML. Backticks mark code, which may be untrusted text."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=64)
def pill(word: str) -> Markup:
    return Markup('<span class="pill {}">{}</span>').format(word, _PILL_WORDS.get(word, word))


@lru_cache(maxsize=4096)
def headline(text: str) -> Markup:
    return Markup(_PLACEHOLDER.sub(r"<var>\g<0></var>", str(escape(text))))


@lru_cache(maxsize=256)
def wrappable(name: str) -> Markup:
    """Return the name as HTML that breaks after its underscores, not in the middle of a word."""
    return Markup(_WORD_BREAK.sub("<wbr>", str(escape(name)))) if len(name) > 24 else escape(name)


_FILTERS: tuple[Callable[..., object], ...] = (
    anchor_of,
    code_spans,
    day,
    external,
    headline,
    listing,
    minute,
    pill,
    plural,
    shorten,
    with_site,
    wrappable,
)
