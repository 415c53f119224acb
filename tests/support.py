"""Running the command as a user would, and making its inputs."""

import html
import io
import json
import os
import re
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest
from click.testing import CliRunner

from sitegen.cli import main
from sitegen.config import Config, resolve_convention
from tests.fake_github.world import stamp

ROOT = Path(__file__).parent.parent
THOROUGH = bool(os.environ.get("SITEGEN_THOROUGH"))  # make thorough


class Sitegen:
    """The command, run in a scratch folder on the fake GitHub's clock."""

    def __init__(self, hub, folder):
        self.hub, self.folder, self.site = hub, folder, folder / "site"

    def __call__(self, *args, exit_code=0, stdin=None):
        env = {"SITEGEN_NOW": stamp(self.hub.now)}
        result = CliRunner().invoke(main, list(map(str, args)), input=stdin, env=env, catch_exceptions=False)
        assert exit_code in (result.exit_code, None), result.output
        return result

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, **keys):
        self.write("sitegen.yml", json.dumps(keys))

    def add_results(self, *cases, hours=1, **flags):
        """Import one job's report, on a new commit unless one is given, some time after the last."""
        self.hub.advance(hours=hours)
        flags = {"commit": f"c{next(self.hub.ids)}", "platform": "linux", "at": stamp(self.hub.now)} | flags
        words = [f"--{name}" if value is True else f"--{name}={value}" for name, value in flags.items()]
        self("import", self.write("report.xml", junit(*cases)), *words)

    def plan(self, *flags, **options):
        """Quarantine's, without its validations."""
        actions = json.loads(self("quarantine", "--json", *flags, **options).stdout)["actions"]
        return [
            (each["kind"], each["issue"], each["tests"]) for each in actions if each["kind"] != "validate"
        ]

    def json(self, path):
        return json.loads((self.site / path).read_text("utf-8"))

    def skip_list(self):
        return self.json("disabled-tests.json")

    def tests(self):
        return self.json("api/v1/tests.json")["tests"]

    def test(self, name):
        [found] = [test for test in self.tests() if test["name"] == name]
        return found

    def html(self, url):
        return (self.site / url / "index.html").read_text("utf-8")

    def text(self, url):
        return visible_text(self.html(url))

    def files(self):
        return {str(p.relative_to(self.site)): p.read_bytes() for p in self.site.rglob("*") if p.is_file()}


def preset(name):
    return resolve_convention(Config(convention=name), None)


def missing(tool):
    """Skip a test that lacks a tool, except in CI, where that would hide it."""
    (pytest.fail if os.environ.get("SITEGEN_REQUIRE_TOOLS") else pytest.skip)(f"needs {tool}")


def visible_text(page):
    body = re.sub(r"</?(?:wbr|var|a|b|code|span|time|mark)\b[^>]*>", "", page.partition("<body>")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def disabled(name, suite="TestCart"):
    return f"DISABLED {name} (__main__.{suite})"


def traceback(error, function="test_total"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "/ci/widgets/tests/test_cart.py", line 12, in {function}\n'
        "    cart.total()\n"
        '  File "/ci/widgets/shop/cart.py", line 40, in total\n'
        "    return price(self.items)\n"
        f"{error}\n"
    )


def fenced(text):
    return f"```\n{text}\n```"


def case(name, *children, suite="tests.test_cart.TestCart"):
    return f"<testcase classname={quoteattr(suite)} name={quoteattr(name)}>{''.join(children)}</testcase>"


def failure(error="KeyError: 'sku'", tag="failure"):
    return f"<{tag}>{escape(traceback(error))}</{tag}>"


def flake(error="KeyError: 'sku'"):
    return failure(error, "flakyFailure")


def skip(message="disabled"):
    return f"<skipped message={quoteattr(message)}/>"


def junit(*cases, **attributes):
    written = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<testsuites><testsuite{written}>{''.join(cases)}</testsuite></testsuites>"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
