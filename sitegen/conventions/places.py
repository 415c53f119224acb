"""Where an issue's own text puts its test: in a link, a node id, a command or a quoted failure."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote

from msgspec import structs

from sitegen import runners
from sitegen.conventions.body import Body
from sitegen.conventions.targets import Target
from sitegen.runners import TestKey
from sitegen.runners.javascript import JavaScript
from sitegen.runners.names import without_parameters
from sitegen.runners.python import NodeId, Python
from sitegen.signatures.logs import read_log

_LOGS_READ = 10

_MAYBE_NODE_ID = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,300}\.py(?:::\w{1,300}){1,5}")
_QUERY = re.compile(r"\?([^\s?()\"']{1,2000})")
_PYTHON_FILE = re.compile(r"[\w./\\:-]{1,300}\.py")
_SCRIPT = re.compile(
    r"\bpython3? (?P<file>[\w./-]{1,300}\.py)(?: -v)?(?: -k)? (?:(?P<suite>\w+)\.)?(?P<name>test\w+)"
)


def node_ids_of(name: str, suite: str | None, text: str) -> Iterator[NodeId]:
    """Yield the node ids in the text that may be this test's."""
    plain = unquote(text)
    nodes = map(NodeId.parse, _MAYBE_NODE_ID.findall(plain)) if ".py::" in plain else ()
    return (node for node in nodes if node and _is_of(node, name, suite))


def places_of(name: str, suite: str | None, body: Body) -> Iterator[NodeId]:
    """Yield each file that the body gives for this very test, with the class that it gives there."""
    for query in _QUERY.findall(body.prose) if "file=" in body.prose else ():
        fields = dict(parse_qsl(query.rstrip(">.,")))
        node = NodeId(fields.get("file", ""), fields.get("suite", ""), fields.get("name", ""))
        if _PYTHON_FILE.fullmatch(node.file) and _is_of(node, name, suite):
            yield node
    for text in (body.prose, *body.excerpts):
        yield from node_ids_of(name, suite, text)
    if script := _SCRIPT.search(body.repro or ""):
        node = NodeId(script["file"], script["suite"] or suite or "", script["name"])
        if _is_of(node, name, suite):
            yield node


def with_suite(target: Target, body: Body) -> Target:
    """Return a bare name with the class or the package that the body gives it, if that gives only one."""
    if target.suite or target.file or target.text:
        return target
    said = [TestKey(node.suite, node.name) for node in places_of(target.name, None, body)]
    for text in body.excerpts[:_LOGS_READ]:
        logged = (report.test for report in read_log([text]).tests) if target.name in text else ()
        said += [key for key in logged if _has_suite_apart(key, target.name)]
    suites = [key.suite for key in said if key.suite]
    if len(set(map(_last_part, suites))) != 1:
        return target
    return structs.replace(target, suite=max(suites, key=len))


def _has_suite_apart(logged: TestKey, name: str) -> bool:
    """Return whether it is this test, with what a title would put in brackets. A Python function has nothing there."""
    runner = runners.runner_of(logged)
    test = runners.unplaced(logged).id
    if isinstance(runner, JavaScript) or (isinstance(runner, Python) and not test.suite):
        return False
    return name in (test.name, *test.wider_names)


def _is_of(node: NodeId, name: str, suite: str | None) -> bool:
    is_in_suite = not suite or _last_part(node.suite) == _last_part(suite)
    return without_parameters(node.name) == without_parameters(name) and is_in_suite


def _last_part(suite: str) -> str:
    return suite.rpartition(".")[2]
