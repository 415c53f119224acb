"""Reading sitegen.yml and the presets."""

from collections.abc import Iterator
from pathlib import Path

from sitegen.config.checking import convert, mistakes, suggestion
from sitegen.config.schema import Config, Convention
from sitegen.config.yaml_text import parse_yaml
from sitegen.errors import UsageError
from sitegen.text import decode, plural

DEFAULT_PATH = Path("sitegen.yml")

_PRESETS = Path(__file__).parent / "presets"
_DEFAULT_PRESETS = {"pytorch/pytorch": "pytorch"}


def load_config(path: Path | None) -> Config:
    """The default file may be absent; one that was asked for may not."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    try:
        given = parse_yaml(decode(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"Cannot read the config file {path}: {error}.") from None
    given = {} if given is None else given
    found = list(mistakes(given, Config))
    if isinstance(given, dict):
        found += _convention_mistakes(given.get("convention"))
    if found:
        raise UsageError("\n  ".join([f"{path} has {plural(len(found), 'mistake')}:", *found]))
    return convert(given, Config)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yml"))


def resolve_convention(config: Config, repository: str | None) -> Convention:
    """The repository's convention: a preset, overlaid with the config's own keys."""
    if isinstance(config.convention, str):
        own = {"extends": config.convention}
    else:
        own = {key: value for key, value in (config.convention or {}).items() if value is not None}
    name = own.get("extends") or _DEFAULT_PRESETS.get((repository or "").lower(), "disabled")
    keys = parse_yaml((_PRESETS / f"{name}.yml").read_text("utf-8")) | own
    if "titles" in own and name == "disabled":  # its label and search words go with its grammar
        keys |= {"labels": own.get("labels", []), "keywords": own.get("keywords", [])}
    keys |= {"extends": name, "bots": [*keys.get("bots", ()), *config.bots]}
    return convert(keys, Convention)


def _convention_mistakes(given: object) -> Iterator[str]:
    name = given
    if isinstance(given, dict):
        yield from mistakes(given, Convention, "convention")
        name = given.get("extends")
    if isinstance(name, str) and name not in preset_names():
        yield f"convention: there is no preset `{name}`; {suggestion(name, preset_names())}"
