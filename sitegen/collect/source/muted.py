"""Elasticsearch's muted-tests.yml."""

from collections.abc import Iterator

import yaml

from sitegen.conventions.citations import cited_url
from sitegen.grammar import WHOLE_SUITE
from sitegen.model import SourceSkip


def muted_tests(text: str, path: str) -> Iterator[SourceSkip]:
    """Reads YAML's nodes, not its values, because only nodes know their lines."""
    try:
        document = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    for entry in _items(_fields(document).get("tests")):
        fields = _fields(entry)
        suite, citation = _text(fields.get("class")), cited_url(_text(fields.get("issue")))
        methods = filter(None, map(_text, [fields.get("method"), *_items(fields.get("methods"))]))
        if suite and citation:
            for name in list(methods) or [WHOLE_SUITE]:
                yield SourceSkip(name, suite, "", path, entry.start_mark.line + 1, citation)


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    return {_text(key): value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _text(node: yaml.Node | None) -> str:
    if not isinstance(node, yaml.ScalarNode):
        return ""
    return str(node.value).strip().encode(errors="replace").decode()
