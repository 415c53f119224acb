"""The manual lists exactly the names and defaults that the code has, and its links lead somewhere."""

import re
from typing import get_args

import click
import msgspec
import pytest
import yaml

from sitegen import luck
from sitegen.cli import main
from sitegen.config import Config, Convention, load_config
from sitegen.config.loading import preset_names
from sitegen.config.schema import FindingKind
from sitegen.model import FlakeCause, Reproduction
from sitegen.report.advice.findings import HEADINGS
from sitegen.report.evidence import thresholds
from tests.support import ROOT, case, disabled, failure

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SHARED = {"--repo", "--config", "--store", "--source", "--strict"}


def section(page, heading):
    """Return the text under a heading, up to the next one."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.search(rf"^##+ {re.escape(heading)}\n(.*?)(?=^##|\Z)", text, re.MULTILINE | re.DOTALL)[1]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def names_in(text):
    return set(re.findall(r"`([\w./-]+)[^`\n]*`", text))


def column(text, index=0):
    return names_in("\n".join(row.split("|")[index + 1] for row in text.splitlines() if row.startswith("|")))


def keys_of(kind, prefix=""):
    for field in msgspec.structs.fields(kind):
        is_section = isinstance(field.default, msgspec.Struct) and kind is Config
        yield from keys_of(field.type, f"{field.name}.") if is_section else [prefix + field.name]


def commands_of(group, prefix="sitegen"):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands_of(command, f"{prefix} {name}")
        elif not command.hidden:
            yield f"{prefix} {name}", command


def synopsis_of(option):
    default = option.default if isinstance(option.default, int | str) else None
    words = option.opts[0] if option.is_flag else f"{option.opts[0]} {default or option.metavar}"
    return words if option.required else f"[{words}]"


def test_the_reference_has_exactly_the_commands_with_their_options_and_defaults():
    expected = {}
    for name, command in commands_of(main):
        options = {
            each.opts[0]: synopsis_of(each)
            for each in command.params
            if isinstance(each, click.Option) and not each.hidden
        }
        if options.keys() >= SHARED:
            options = {flag: "SHARED" if flag in SHARED else words for flag, words in options.items()}
        expected[name] = set(options.values())
    [synopsis] = blocks(section("reference.md", "Commands"), "text")
    documented = {
        name: set(re.findall(r"\[--\w.*?\]|--\w\S* \S+|SHARED", rest))
        for name, rest in re.findall(r"^(sitegen(?: [a-z][a-z-]*)+)(.*(?:\n .*)*)", synopsis, re.MULTILINE)
    }
    assert documented == expected
    assert column(section("reference.md", "Shared options")) == SHARED


def test_the_reference_has_exactly_the_config_keys_and_their_defaults(tmp_path):
    [text] = blocks(section("reference.md", "Config"), "yaml")
    documented = set()
    for key, value in yaml.safe_load(text).items():
        documented |= {f"{key}.{each}" for each in value} if value and isinstance(value, dict) else {key}
    assert documented == set(keys_of(Config))
    (tmp_path / "defaults.yml").write_text(text)
    assert load_config(tmp_path / "defaults.yml") == Config()


def test_every_example_of_a_config_is_valid(tmp_path):
    examples = [
        block
        for page in PAGES
        for block in blocks(page.read_text("utf-8"), "yaml")
        if block[0].isalpha() and page.name != "reference.md"
    ]
    for example in examples:
        (tmp_path / "example.yml").write_text(example)
        assert load_config(tmp_path / "example.yml") != Config()
    assert examples


@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        ("disabling.md", "The audit", get_args(FindingKind)),
        ("disabling.md", "Other conventions", preset_names()),
        ("disabling.md", "Your own convention", list(keys_of(Convention))),
        ("reproduce.md", "Make it fail", get_args(FlakeCause)),
    ],
)
def test_a_table_has_exactly_the_codes_names(page, heading, names):
    assert column(section(page, heading)) == set(names)


def test_every_kind_of_finding_has_a_heading():
    assert set(HEADINGS) == set(get_args(FindingKind))


def test_the_inputs_of_both_actions_are_documented():
    def inputs(path):
        return set(yaml.safe_load((ROOT / path).read_text("utf-8"))["inputs"])

    assert column(section("gate.md", "The action")) == inputs("gate/action.yml")
    assert names_in(section("publishing.md", "The workflow")) >= inputs("action.yml")


def test_the_plugins_options_are_documented():
    source = (ROOT / "sitegen/pytest_plugin/__init__.py").read_text("utf-8")
    text = section("gate.md", "The pytest plugin")
    assert column(text) == set(re.findall(r'addoption\(\s*"(.+?)"', source))
    assert column(text, 1) == set(re.findall(r'addini\(\s*"(.+?)"', source))


def test_every_pages_template_and_every_block_is_documented():
    documented = column(section("publishing.md", "The site"), 2)
    documented |= names_in(section("publishing.md", "Making it yours"))
    templates = {path.name: path.read_text("utf-8") for path in (ROOT / "templates").glob("*.html")}
    assert {name for name, text in templates.items() if "extends" in text} <= documented
    assert {name for name in documented if re.fullmatch(r"\w+\.html", name)} <= templates.keys()
    assert set(re.findall(r"{%-? block (\w+)", templates["base.html"])) <= documented


def test_the_json_reference_has_exactly_the_published_fields(hub, sitegen):
    hub.issue(disabled("test_add"), "cc @dev-a")
    sitegen.write("repo/tests/test_old.py", "import pytest\n@pytest.mark.skip\ndef test_old(): pass\n")
    sitegen.add_results(case("test_add", failure()))
    sitegen("build", "--source", "repo")
    files = sorted((sitegen.site / "api/v1").iterdir())
    headings = re.findall(r"^## (\w+\.json)", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(headings) == [file.name for file in files]
    for file in files:
        text = section("api.md", file.name)
        first = sitegen.json(file)[file.stem][0]
        assert (column(text) or names_in(text)) == set(first), file.name
    [row] = re.findall(r"^\| `reproduce` \|(.*)", section("api.md", "Output of `--json`"), re.MULTILINE)
    assert names_in(row) == set(keys_of(Reproduction))


def test_the_numbers_of_a_verdict_are_the_codes():
    text = " ".join(section("evidence.md", "Verdicts").split())
    most = luck.passes_needed(None)
    assert f"a {thresholds.FIXED_BELOW:.0%} chance of failing within {thresholds.FORECAST_DAYS} days" in text
    assert f"between {luck.MIN_PASSES} and {most} passes, on at least {thresholds.FEW} commits" in text


def anchors_of(page):
    prose = re.sub(r"^(`{3,}).*?^\1$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text("utf-8")):
        path, _, fragment = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not fragment or fragment in anchors_of(target), link


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert set(re.findall(r"\(docs/(.+?)\)", table)) == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_code_names_only_pages_that_exist():
    sources = [ROOT / "Makefile", *(ROOT / "sitegen").rglob("*.py"), *(ROOT / "sitegen").rglob("*.jinja")]
    for source in sources:
        for name in re.findall(r"\bdocs/\w+\.md", source.read_text("utf-8")):
            assert (ROOT / name).exists(), (source, name)
