"""A test's address: the name that a page gives to `reproduce` and `prove`.

It holds all that the test's command is made from, so whoever reads it back gets that command. A name alone does not
tell the runner, or a namesake in another folder. pytest's node id does, and is its address.

    playwright in e2e | tests/checkout.spec.js | Checkout › pays
    gradle in jvm/tax | com.acme.tax.InvoiceTest | rounds()
"""

from sitegen import runners
from sitegen.runners.checkout import Checkout
from sitegen.runners.names import Spelling, TestKey, is_file
from sitegen.runners.python import Python

_BETWEEN = " | "  # a bar within a part is doubled
_IN = " in "


def address_of(test: Spelling) -> str:
    runner = runners.named(test.runner)
    if runner.id in (Python.id, runners.GENERIC.id):
        return runner.label(test)
    file, suite = runner.file_and_suite(test)
    middle = [file, suite]
    if _file_and_suite([file or suite]) == (file, suite):
        middle = [file or suite]
    head = _IN.join(filter(None, (runner.id, test.root)))
    return _BETWEEN.join(part.replace("|", "||") for part in (head, *middle, test.id.name))


def spelling_at(address: str, checkout: Checkout) -> Spelling | None:
    """Return the test, or None if the text is no address with a runner in it."""
    head, *parts = (part.replace("||", "|") for part in address.split(_BETWEEN))
    runner, _, root = head.partition(_IN)
    if len(parts) not in (2, 3) or runners.named(runner) is runners.GENERIC:
        return None
    file, suite = _file_and_suite(parts[:-1])
    # Runners differ on which of a key's two fields holds the suite.
    key = TestKey(suite, parts[-1], file, runner, within=suite, root=root)
    return runners.spelling_of(key, checkout)


def _file_and_suite(parts: list[str]) -> tuple[str, str]:
    if len(parts) == 2:
        return parts[0], parts[1]
    return (parts[0], "") if is_file(parts[0]) else ("", parts[0])
