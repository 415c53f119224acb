"""YAML as people write it, with each way that it can go wrong put in one line."""

from collections.abc import Hashable, Iterator
from typing import Any

import yaml

MAX_VALUES = 100_000  # with every alias written out
MAX_DEPTH = 30


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """PyYAML would keep the last of two equal keys, and lose the first in silence."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"`{key.value}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str) -> Any:
    """Raises ValueError with the reason."""
    try:
        parsed = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1} is " if error.problem_mark else ""
        raise ValueError(f"{line}not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"not valid YAML ({str(error).splitlines()[0]})") from None
    except (LookupError, AttributeError, TypeError):
        raise ValueError("not valid YAML (a value does not fit its `!!` tag)") from None
    for count, value in enumerate(_values(parsed, depth=0)):
        if count > MAX_VALUES:
            raise ValueError(f"it holds more values than the limit of {MAX_VALUES:,}")
        if isinstance(value, str):
            value.encode()  # an escape can spell half a character, which raises a ValueError here
    return parsed


def _values(value: object, depth: int) -> Iterator[object]:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH}, or refers to itself")
    yield value
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for inner in value:
            yield from _values(inner, depth + 1)
