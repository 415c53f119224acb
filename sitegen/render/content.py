"""content/: Markdown with front matter. A project's file replaces the bundled one of the same path."""

import difflib
import posixpath
import re
import tomllib
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from markupsafe import Markup
from msgspec import Struct

from sitegen.config.loading import convert, mistakes, parse_yaml
from sitegen.conventions.targets import read_target
from sitegen.errors import UsageError
from sitegen.render.markdown import page_html
from sitegen.report import Listed
from sitegen.report.catalogue.urls import path_segment
from sitegen.runners import selector_of, spelling_of
from sitegen.text import decode, slugify

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(.*?)(?:^\1[ \t]*(?:\n|\Z)|(\Z))", re.DOTALL | re.MULTILINE
)
# Hugo's third form of front matter.
_JSON_DRAFT = re.compile(r'\s*\{(?:(?!\n\}).)*?"draft"\s*:\s*"?true', re.DOTALL | re.IGNORECASE)
_FIRST_HEADING = re.compile(r"\s*# +(.+)\n?")
# To YAML, an issue's number is a comment.
_BARE_ISSUE = re.compile(r"(?mi)^(test:[ \t]+|[ \t]*-[ \t]+)(#\d+)(?=\s)")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


class FrontMatter(Struct, frozen=True):
    title: str | int | None = None
    description: str = ""
    order: int = 100
    nav: bool = True
    draft: bool = False
    # Either makes the file a note, which appears on that page and has none of its own.
    test: str | list[str] | None = None
    signature: str | list[str] | None = None


_KEYS = (*FrontMatter.__struct_fields__, "published")
_OTHER_TOOLS_KEYS = ("subtitle", "linktitle", "publishdate")  # which only look like slips


@dataclass(frozen=True)
class Document:
    path: PurePosixPath  # under content/
    title: str
    meta: FrontMatter
    markdown: str
    warnings: tuple[str, ...] = ()

    @cached_property
    def url(self) -> str:
        return _url_of(self.path)

    def html(self, root: str) -> Markup:
        """Return it as HTML. `root` leads from the page that shows it to the top of the site."""
        return page_html(self.markdown, lambda link: self._resolve(link, root))

    @property
    def is_note(self) -> bool:
        return self.meta.test is not None or self.meta.signature is not None

    def linked_paths(self) -> dict[str, PurePosixPath]:
        """Return each link or image within the site as it is written, and its path from the top."""
        paths = {}

        def note(link: str) -> str:
            if (target := self._target(link)) is not None:
                paths[link] = PurePosixPath(unquote(re.split("[?#]", target)[0]))
            return link

        page_html(self.markdown, note)
        return paths

    def path_to(self, target: str) -> str:
        """Return the path under content/ that one of its links leads to."""
        return posixpath.normpath(posixpath.join("/", self.path.parent, target)).lstrip("/")

    def _resolve(self, link: str, root: str) -> str:
        return link if (target := self._target(link)) is None else root + target

    def _target(self, link: str) -> str | None:
        """Return the link from the top of the site, or None if it leads elsewhere or stays on the page."""
        try:
            parts = urlsplit(link)
        except ValueError:  # such as http://[
            return None
        if parts.scheme or parts.netloc or not parts.path:
            return None
        path = self.path_to(parts.path)
        if path.endswith(".md"):
            path = _url_of(PurePosixPath(unquote(path))) + "index.html"
        elif parts.path.endswith("/"):
            path = posixpath.join(path, "index.html")
        return parts._replace(path=path).geturl()


@dataclass
class Content:
    pages: list[Document] = field(default_factory=list)
    introduction: Document | None = None  # index.md, shown on the overview
    files: dict[str, Path] = field(default_factory=dict)  # images, and whatever a page links to
    warnings: list[str] = field(default_factory=list)
    notes: list[Document] = field(default_factory=list)

    def notes_on_test(self, test: Listed) -> list[Document]:
        return [note for note in self.notes if any(_names(each, test) for each in _as_list(note.meta.test))]

    def notes_on_signatures(self, ids: Container[str]) -> list[Document]:
        return [note for note in self.notes if any(key in ids for key in _as_list(note.meta.signature))]

    def dead_links(self, site: Container[str]) -> Iterator[str]:
        """Yield a warning for each link or image that leads to none of the site's files."""
        for document in filter(None, (self.introduction, *self.pages, *self.notes)):
            for link, path in document.linked_paths().items():
                if str(path) not in site and str(path / "index.html") not in site:
                    what = "missing, a draft or a note" if ".md" in link else "not on the site"
                    yield f"The page {document.path} links to {link}, which is {what}."

    def unused_notes(self, tests: Iterable[Listed], signature_ids: Container[str]) -> list[Document]:
        shown = (
            [*map(self.notes_on_test, tests), self.notes_on_signatures(signature_ids)] if self.notes else []
        )
        used = {note.path for notes in shown for note in notes}
        return [note for note in self.notes if note.path not in used]


def _as_list(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _names(text: str, test: Listed) -> bool:
    """Return whether the text names the test, in any spelling, by its bare name, or by its issue."""
    if text.startswith("#") and text[1:].isdecimal():
        return int(text[1:]) in test.issue_numbers
    if text.removeprefix("DISABLED ") == test.key:
        return True
    if test.id.function.name not in text and not test.id.is_whole_suite:
        return False
    if text == test.name:
        return True
    if not (target := read_target(text)):
        return False
    selector = selector_of(spelling_of(target.as_reported()))._replace(is_single=True)
    return selector.matches(test.id) or selector.matches(test.id.function)


def load_content(*folders: Path) -> Content:
    documents: dict[PurePosixPath, Document] = {}
    content = Content()
    for folder in folders:
        own_documents, files = _published_in(folder)
        documents |= own_documents
        content.files.update(files)
    for _, document in sorted(documents.items()):
        content.warnings += document.warnings
        if document.is_note:
            content.notes.append(document)
        elif document.url:
            content.pages.append(document)
        else:
            content.introduction = document
    content.pages.sort(key=lambda page: (page.meta.order, page.title))
    return content


def _published_in(folder: Path) -> tuple[dict[PurePosixPath, Document], dict[str, Path]]:
    """Return a folder's documents and other files. A draft `FOLDER/index.md` holds back all of its folder."""
    documents, others, drafted = {}, {}, set()
    for file in sorted(folder.rglob("*")):
        path = PurePosixPath(file.relative_to(folder).as_posix())
        if not file.is_file() or any(part.startswith(".") for part in path.parts):
            continue
        if path.suffix.lower() != ".md":
            others[path] = file
        else:
            document = _read(path, file)
            if not document.meta.draft:
                documents[path] = document
            elif path.stem.lower() in ("index", "_index") and path.parent.parts:
                drafted.add(path.parent)
    documents = {path: document for path, document in documents.items() if drafted.isdisjoint(path.parents)}
    wanted = {path for path in others if path.suffix.lower() in _IMAGES}
    if len(wanted) < len(others):
        wanted.update(path for document in documents.values() for path in document.linked_paths().values())
    files = {
        str(path): file
        for path, file in others.items()
        if path in wanted and drafted.isdisjoint(path.parents)
    }
    return documents, files


def _read(path: PurePosixPath, file: Path) -> Document:
    try:
        meta, markdown, keys = _split(decode(file.read_bytes()))
    except ValueError as error:
        raise UsageError(f"Cannot read the page {file}: {error}.") from None
    title = str(meta.title or "")
    if (heading := _FIRST_HEADING.match(markdown)) and title in ("", heading[1].strip()):
        title, markdown = heading[1].strip(), markdown[heading.end() :]
    warnings = tuple(
        f"The page {file} has the key `{key}`, which means nothing here. Did you mean `{meant}`?"
        for key in keys
        for meant in difflib.get_close_matches(key, _KEYS, n=1, cutoff=0.75)
        if key not in _KEYS
    )
    return Document(path, title or path.stem.replace("-", " ").capitalize(), meta, markdown, warnings)


def _split(text: str) -> tuple[FrontMatter, str, list[str]]:
    """Return a file's front matter, its Markdown, and the keys that it has."""
    if _JSON_DRAFT.match(text):
        return FrontMatter(draft=True), "", []
    if not (match := _FRONT_MATTER.match(text)):
        return FrontMatter(), text, []
    fence, written, unclosed = match.groups()
    if unclosed is not None:
        raise ValueError(f"its front matter has no closing `{fence}`")
    written = "\n" + written  # this keeps line numbers true to the file
    given = (
        tomllib.loads(written) if fence == "+++" else parse_yaml(_BARE_ISSUE.sub(r'\1"\2"', written))
    ) or {}
    if not isinstance(given, dict):
        raise ValueError("its front matter is not a mapping of keys to values")
    # Other tools' keys, such as `date` or `tags`, do no harm.
    given = {str(name).lower(): value for name, value in given.items()}
    is_draft = str(given.pop("draft", None)).lower() not in ("none", "false", "no")  # when in doubt, it is
    if is_draft or given.get("published") is False:  # Jekyll's word
        return FrontMatter(draft=True), "", []
    keys = [key for key in given if key not in _OTHER_TOOLS_KEYS]
    given = {key: value for key, value in given.items() if key in FrontMatter.__struct_fields__}
    if isinstance(given.get("signature"), int):  # an id of digits alone
        given["signature"] = f"{given['signature']:012}"
    if isinstance(given.get("test"), int):
        given["test"] = f"#{given['test']}"
    # A note that names nothing is still no page.
    given |= {key: "" for key in ("test", "signature") if given.get(key, "") is None}
    if found := list(mistakes(given, FrontMatter)):
        raise ValueError("; ".join(found))
    return convert(given, FrontMatter), text[match.end() :], keys


def _url_of(path: PurePosixPath) -> str:
    parts = path.parent.parts if path.stem.lower() == "index" else (*path.parent.parts, path.stem)
    return "".join(f"{(part.isascii() and slugify(part)) or path_segment(part)}/" for part in parts)
