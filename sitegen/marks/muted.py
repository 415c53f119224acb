"""Elasticsearch's muted-tests.yml, a list of tests that its build skips."""

from collections.abc import Iterator

import yaml

from sitegen.conventions.body import cited_url
from sitegen.core.tests import WHOLE_SUITE
from sitegen.model import Mark
from sitegen.runners.names import SourceTest

NAME = "muted-tests.yml"


def muted_tests(path: str, text: str) -> Iterator[Mark]:
    """Yield a mark for each entry. It reads YAML's nodes, which know their lines."""
    try:
        document = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    for entry in _items(_fields(document).get("tests")):
        fields = _fields(entry)
        if suite := _text(fields.get("class")):
            methods = list(filter(None, map(_text, [fields.get("method"), *_items(fields.get("methods"))])))
            yield Mark(
                kind="skip",
                path=path,
                line=entry.start_mark.line + 1,
                citation=cited_url(_text(fields.get("issue"))),
                subject=(suite, *methods),
                tests=tuple(SourceTest("", (suite, name)) for name in methods or [WHOLE_SUITE]),
            )


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    return {_text(key): value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _text(node: yaml.Node | None) -> str:
    if not isinstance(node, yaml.ScalarNode):
        return ""
    return str(node.value).strip().encode(errors="replace").decode()
