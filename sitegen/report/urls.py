"""Where things live on the site. Every part is lower case, so that none collide on any file system."""

import re
from collections import Counter
from collections.abc import Collection

from sitegen.report.entities import Test
from sitegen.report.names import TestName
from sitegen.text import digest, slugify

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")


def assign_test_urls(tests: Collection[Test]) -> None:
    """The folder is left out of a slug where possible, since it is often learnt late."""
    uses = Counter(_slug(test.id) for test in tests)
    for test in tests:
        slug = _slug(test.id)
        test.url = f"tests/{slug if uses[slug] == 1 else _slug(test.id, *test.id.module, '')}/"


def owner_url(login: str) -> str:
    return f"owners/{'/'.join(map(path_segment, login.split('/', 1)))}/"


def label_urls(labels: Collection[str]) -> dict[str, str]:
    """`module: nn` is at labels/module-nn/, unless another label would be too."""
    uses = Counter(map(slugify, labels))
    return {
        label: f"labels/{slug if slug and uses[slug] == 1 else f'{slug}-{digest(label, length=6)}'.lstrip('-')}/"
        for label, slug in zip(labels, map(slugify, labels), strict=True)
    }


def path_segment(text: str) -> str:
    """The text itself where that is safe, and otherwise something like it that is still its own."""
    text = text.lower()
    return text if _PLAIN.fullmatch(text) else f"{slugify(text)}-{digest(text, length=6)}".lstrip("-")


def _slug(name: TestName, *distinction: str) -> str:
    place = name.group or "".join(name.module[-1:])
    words = slugify(place, 28), slugify(name.name, 56), digest(place, name.name, *distinction, length=6)
    return "-".join(filter(None, words))
