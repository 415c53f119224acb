import re
from typing import get_args

import msgspec

from sitegen.cli import main
from sitegen.config import Config, Convention, load_config
from sitegen.config.schema import FindingKind
from sitegen.report.advice.findings import HEADINGS
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def keys_in(text):
    return set(re.findall(r"^\| `([\w.]+)` \|", text, re.MULTILINE))


def keys_of(kind, prefix=""):
    for field in msgspec.structs.fields(kind):
        is_section = isinstance(field.default, msgspec.Struct) and kind is Config
        yield from keys_of(field.type, f"{field.name}.") if is_section else [prefix + field.name]


def test_the_config_reference_has_exactly_the_codes_keys():
    assert keys_in((ROOT / "docs/configuration.md").read_text()) == set(keys_of(Config))
    own = (ROOT / "docs/conventions.md").read_text().partition("## Your own convention")[2]
    assert keys_in(own) == set(keys_of(Convention))


def test_every_command_and_option_is_documented():
    text = (ROOT / "docs/commands.md").read_text()
    words = [f"sitegen {name}" for name in main.commands]
    words += [
        flag
        for command in main.commands.values()
        for each in command.params
        for flag in each.opts
        if "--" in flag and not each.hidden
    ]
    assert [word for word in words if word not in text] == []


def test_every_kind_of_finding_has_a_heading_and_a_row():
    section = (ROOT / "docs/audit.md").read_text().partition("## Findings")[2]
    assert (
        set(re.findall(r"^\| `([\w-]+)` \|", section, re.MULTILINE))
        == set(HEADINGS)
        == set(get_args(FindingKind))
    )


def test_every_example_of_a_config_is_valid(tmp_path):
    examples = [
        block for page in PAGES for block in re.findall(r"```yaml\n(\w.*?)```", page.read_text(), re.DOTALL)
    ]
    for example in examples:
        (tmp_path / "example.yml").write_text(example)
        assert load_config(tmp_path / "example.yml") != Config()
    assert examples


def test_links_lead_somewhere():
    for page in PAGES:
        for path, fragment in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if fragment:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert fragment in [
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                ]
