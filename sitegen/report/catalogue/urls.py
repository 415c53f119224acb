"""Where things live on the site. Every part is lower case, so that none collide on any file system."""

import re
from collections import Counter
from collections.abc import Collection

from sitegen.runners import TestName
from sitegen.runners.names import SOURCE_FILE, path_parts
from sitegen.text import digest, slugify

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")


def urls_of_tests(names: Collection[TestName]) -> dict[TestName, str]:
    """The folder is left out of a slug where possible, since it is often learnt late."""
    slugs = {name: _slug(name) for name in names}
    uses = Counter(slugs.values())
    urls = {}
    for name, slug in slugs.items():
        unique = slug if uses[slug] == 1 else _slug(name, *name.folder, *name.module, "")
        urls[name] = f"tests/{unique}/"
    return urls


def urls_of_labels(labels: Collection[str]) -> dict[str, str]:
    """`module: nn` is at labels/module-nn/, unless another label would be too."""
    uses = Counter(map(slugify, labels))
    urls = {}
    for label in labels:
        slug = slugify(label)
        if not slug or uses[slug] > 1:
            slug = f"{slug}-{digest(label, length=6)}".lstrip("-")
        urls[label] = f"labels/{slug}/"
    return urls


def cause_url(signature_id: str) -> str:
    return f"signatures/{signature_id}/"


def owner_url(login: str) -> str:
    return f"owners/{'/'.join(map(path_segment, login.split('/', 1)))}/"


def platform_url(platform: str) -> str:
    return f"platforms/{path_segment(platform)}/"


def path_segment(text: str) -> str:
    """The text itself where that is safe, and otherwise something like it that is still its own."""
    text = text.lower()
    return text if _PLAIN.fullmatch(text) else f"{slugify(text)}-{digest(text, length=6)}".lstrip("-")


def _slug(name: TestName, *distinction: str) -> str:
    place = name.group or "".join(name.module[-1:])
    if not name.group and SOURCE_FILE.search(place):  # as it has always been published
        place = "".join(path_parts(place)[-1:])
    words = slugify(place, 28), slugify(name.name, 56), digest(place, name.name, *distinction, length=6)
    return "-".join(filter(None, words))
