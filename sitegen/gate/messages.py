"""What the gate says after a run, in the terminal and in the job's summary."""

from collections.abc import Callable, Iterator

from sitegen.client.site import Site
from sitegen.core.disabled import with_site
from sitegen.gate.gate import Result, Ruling
from sitegen.text import is_plain_url, plural, quotable, shorten

_MOST_LISTED = 100
_NEW_ERROR = "New error, which the site has never seen in this test:"


def for_terminal(result: Result, site: Site) -> list[str]:
    def entry(ruling: Ruling) -> str:
        name = " ".join(shorten(ruling.name, 300).split())
        lines = [f"  {name}: {ruling.objection}" if ruling.objection else f"  {name}"]
        if ruling.new_error:
            lines.append(f"    {_NEW_ERROR} {quotable(ruling.new_error, 300)}")
        if ruling.entry:
            lines.append(f"    #{ruling.entry.issue} {ruling.entry.url}")
            if page := site.page(ruling.entry.test.page):
                lines.append(f"    {page}")
        return "\n".join(lines)

    return list(_paragraphs(result, site, entry, lambda command: f"  {command}"))


def for_summary(result: Result, site: Site) -> list[str]:
    """Return Markdown paragraphs. Names and commands are untrusted, so they stay in code spans and blocks."""

    def entry(ruling: Ruling) -> str:
        parts = [f"- `{quotable(ruling.name, 300)}`"]
        if ruling.objection:
            parts.append(f"`{quotable(ruling.objection, 400)}`")
        if ruling.new_error:
            parts.append(f"**{_NEW_ERROR}** `{quotable(ruling.new_error, 300)}`")
        if ruling.entry:
            links = {
                f"#{ruling.entry.issue}": ruling.entry.url,
                "its page": site.page(ruling.entry.test.page),
            }
            parts += [
                f"[{text}]({url})" if is_plain_url(url) else f"`{quotable(url, 300)}`"
                for text, url in links.items()
                if url
            ]
        return " · ".join(parts)

    return list(_paragraphs(result, site, entry, lambda command: "\n    ".join(["", *command.splitlines()])))


def _paragraphs(
    result: Result, site: Site, entry: Callable[[Ruling], str], code: Callable[[str], str]
) -> Iterator[str]:
    def section(heading: str, rulings: list[Ruling]) -> Iterator[str]:
        rest = [f"  and {len(rulings) - _MOST_LISTED:,} more"] if len(rulings) > _MOST_LISTED else []
        if rulings:
            yield "\n".join([heading, *map(entry, rulings[:_MOST_LISTED]), *rest])

    disabled = [ruling for ruling in result.rulings if not ruling.objection]
    if result.exit_code:
        yield f"sitegen gate: the run is red, with exit code {result.exit_code}."
        yield from section("Not forgiven:", [ruling for ruling in result.rulings if ruling.objection])
        yield from section("These disabled tests failed too, and were muted:", disabled)
    else:
        count = plural(len({ruling.name for ruling in disabled}), "disabled test")
        yield from section(f"sitegen gate: forgave {count}. The run is green.", disabled)
    yield from result.remarks
    for test in result.to_prove[:_MOST_LISTED]:
        claim = f"This change says that it fixes `{quotable(test.name, 300)}`. One pass is no proof."
        command = test.proof.command and with_site(test.proof.command, site.address)
        yield f"{claim} Run:\n{code(command)}" if command else claim
