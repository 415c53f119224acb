"""What a search has shown, in sentences. Names are marked with backticks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sitegen.experiments.conditions import LONGEST_USUAL_DELAY, Moment, cause_of
from sitegen.experiments.confirming import Finding
from sitegen.experiments.lab import Lab, Outcome, rate_of
from sitegen.experiments.search import Search
from sitegen.experiments.targets import ALONE
from sitegen.luck import percent, rate_ruled_out
from sitegen.model import Condition, FlakeCause
from sitegen.text import listing, plural, quotable, some_of

_ADVICE: dict[FlakeCause, str] = {
    "order": "Look for state that outlives the other test, such as a global, a mock, an import or a file. "
    "Restore it in that test's teardown.",
    "repeat": "The test changes something that outlives it, such as a global or a file. "
    "Give it a copy of its own, or undo the change in a teardown.",
    "random": "Assert what holds for every draw, or seed the generator in the test. "
    "First see whether that draw shows a real bug.",
    "hash-seed": "Something relies on the order of a set, or on the hash of a string. "
    "Sort before comparing, or compare sets.",
    "time-zone": "Something converts to or from local time. "
    "Give each time an explicit zone, or set the zone in the test.",
    "clock": "Read the clock once and pass the value on, or freeze it in the test. "
    "Then check the arithmetic on dates at that moment.",
    "timing": "Wait for the event itself, with a generous limit, and not for a fixed time. "
    "Guard what threads share with a lock.",
    "parallel": "They share something, such as a port, a file or a database. "
    "Give each its own: port 0, a temporary folder.",
    "chance": "Look for what differs between runs and cannot be set from outside: "
    "a race, the network, the order of a map, an object's address.",
    "always": "It is broken, or this machine lacks something that it needs. Read the error.",
}
_NEEDS_SET_UP = "Make the test set up what it needs itself, in a fixture."
_ONLY_IMPORTED = "Loading that file changes something global. Move the change into a fixture that undoes it."
_TRIED: dict[FlakeCause, str] = {
    "order": "with other tests",
    "repeat": "twice in one process",
    "time-zone": "in other time zones",
    "clock": "at other times and dates",
    "timing": "with delays or a starved CPU",
    "parallel": "beside other processes",
}


def tests_of(finding: Finding) -> tuple[str, ...]:
    return finding.failing.beside or finding.failing.company or (finding.control or ALONE).company


def advice_for(finding: Finding, search: Search) -> str:
    if finding.cause == "chance" and not search.is_thorough:
        return "Run this again with a larger --budget, which may find the cause."
    if finding.cause == "order" and not finding.failing.company:
        return _NEEDS_SET_UP
    return _ONLY_IMPORTED if finding.failing.only_imports else _ADVICE[finding.cause]


def of_finding(finding: Finding, search: Search, lab: Lab) -> str:
    failed, runs = rate_of(finding.runs)
    if finding.cause == "always":
        everywhere = (
            " Nothing that was tried made it pass." if search.is_thorough else " The search ended early."
        )
        return (
            f"It fails every time that it runs alone here: {failed:,} of {plural(runs, 'run')}.{everywhere}"
        )
    if finding.cause == "chance":
        tried = (
            "under no condition that was found"
            if search.is_thorough
            else "and the search ended before it found why"
        )
        loop = f" So the command repeats it, up to {finding.loop:,} times." if finding.loop > 1 else ""
        return f"It fails by chance, in {failed:,} of {plural(runs, 'run')} alone, {tried}.{loop}"
    sentences = [f"It fails {_when(finding, search.moments, lab)}.", _harshness(finding, search.moments, lab)]
    if finding.loop > 1:
        sentences.append(
            f"Single runs failed {failed} of {runs} times, so the command repeats it, up to {finding.loop} times."
        )
    if not all(run.is_exit_code_true for run in (*finding.runs, *finding.control_runs)):
        sentences.append(
            "Read the test's own result. The exit code can differ from it, as when the runner retries."
        )
    return " ".join(filter(None, sentences))


def _when(finding: Finding, moments: Sequence[Moment], lab: Lab) -> str:
    failing, control = finding.failing, finding.control or ALONE
    names = some_of(list(map(_quoted, tests_of(finding))))
    if finding.cause == "order" and not failing.company:
        return f"unless {names} {'has' if len(control.company) == 1 else 'have'} run before it"
    if finding.cause == "order" and failing.only_imports:
        files = dict.fromkeys(_quoted(name.partition("::")[0]) for name in failing.company)
        return f"once {listing(files)} has been imported, even if no test of that file runs"
    if finding.cause == "order":
        is_after = all(run.before.issuperset(failing.company) for run in finding.runs)
        return f"when it runs {'after' if is_after else 'in one process with'} {names}"
    if finding.cause == "parallel":
        return f"when {'a copy of itself' if failing.beside == (lab.target.name,) else names} runs at the same time"
    if finding.cause == "time-zone":
        return f"in {_zone(failing)}, and passes in {_zone(control)}"
    if finding.cause == "clock":
        return next(moment.words for moment in moments if moment.condition == failing)
    if finding.cause == "timing" and failing.company:
        return f"{in_words(failing)}. It also fails alone: {names} only warms it up"
    return in_words(failing)


def in_words(condition: Condition) -> str:
    """Return the condition as the end of "It fails …"."""
    cause = cause_of(condition)
    if condition.pauses:
        return f"when its process is paused for {condition.pauses} ms at a time"
    if condition.late_threads:
        return f"when its threads start {condition.late_threads} ms late and often take turns"
    if cause == "random" and condition.hash_seed is not None:
        return f"with the random seed {condition.random_seed} and the hash seed {condition.hash_seed}"
    shuffled = "" if condition.shuffle is None else f", shuffled with the seed {condition.shuffle},"
    words: dict[FlakeCause, str] = {
        "timing": "when other processes take most of the CPU",
        "order": f"in one process{shuffled} with {some_of(list(map(_quoted, condition.company or [''])))}",
        "parallel": f"beside {some_of(list(map(_quoted, condition.beside or [''])))}",
        "repeat": "when it runs a second time in one process",
        "random": f"with certain random numbers, such as those of the seed {condition.random_seed}",
        "hash-seed": f"with certain hash seeds, such as {condition.hash_seed}",
        "time-zone": f"in {_zone(condition)}",
        "clock": f"with the clock at {condition.clock}",
    }
    return words.get(cause, "alone")


def _harshness(finding: Finding, moments: Sequence[Moment], lab: Lab) -> str:
    failing = finding.failing
    if max(failing.pauses, failing.late_threads) > LONGEST_USUAL_DELAY:
        return "That is harsher than CI, unless its machine is badly overloaded."
    if failing.beside == (lab.target.name,):
        return "That is harsher than CI, unless two jobs share a machine."
    if failing.beside:
        return "CI meets that only if it runs them in parallel."
    if finding.cause == "repeat":
        return "CI meets that only if it retries or repeats the test."
    if any(moment.is_brief and moment.condition == failing for moment in moments):
        return "That is harsher than CI, which seldom meets that very instant."
    variable = {"time-zone": "TZ", "hash-seed": "PYTHONHASHSEED"}.get(finding.cause)
    if variable and lab.target.pins(variable):
        return f"Your own command sets {variable}, so it may never meet that."
    return ""


def of_nothing(search: Search, lab: Lab) -> str:
    """Return what was tried without a finding, and what that rules out."""
    plain = lab.plain_runs()
    sentences = ["No cause was found.", *(sentence for _, sentence in doubts(lab)), what_passed(search, lab)]
    if len(plain) > 1 and all(run.outcome is Outcome.PASSED for run in plain):
        sentences.append(
            f"That rules out a rate above {percent(rate_ruled_out(len(plain)))} when it runs alone here."
        )
    if not search.is_thorough:
        sentences.append("The search ended before every kind of cause was tried, so raise --budget.")
    return " ".join(filter(None, sentences))


def doubts(lab: Lab) -> Iterator[tuple[Condition, str]]:
    """Yield the condition with the most failures that were not confirmed, and that with the most other errors."""
    remarks = {Outcome.FAILED: "which could not be confirmed", Outcome.OTHER_ERROR: "not CI's error"}
    for outcome, remark in remarks.items():
        failures = {each: [run for run in runs if run.outcome is outcome] for each, runs in lab.runs.items()}
        condition = max(failures, key=lambda each: len(failures[each]))
        if own := failures[condition]:
            counts = f"{len(own)} of {plural(len(lab.runs[condition]), 'run')}"
            yield (
                condition,
                f"It failed {counts} {in_words(condition)} with {_quoted(own[0].error)}, {remark}.",
            )


def what_passed(search: Search, lab: Lab) -> str:
    passes: Counter[FlakeCause] = Counter()
    for condition, runs in lab.runs.items():
        passes[cause_of(condition)] += sum(run.outcome is Outcome.PASSED for run in runs)
    alone = sum(run.outcome is Outcome.PASSED for run in lab.plain_runs())
    seeded = ", with different seeds" if len(lab.runs_with_seeds()) > 1 else ""
    parts = [f"{plural(alone, 'fresh run')} alone{seeded}"] if alone else []
    parts += (f"{passes[cause]:,} {words}" for cause, words in _TRIED.items() if passes[cause])
    sentence = f"It passed {'; '.join(parts)}." if parts else ""
    if harmless := search.harmless_tests():
        how = "straight after" if lab.target.takes_order else "together with"
        sentence += f" It passed {how} {len(harmless):,} of the {len(lab.target.company()):,} other tests."
    return sentence.strip()


def _zone(condition: Condition) -> str:
    return f"the time zone {condition.zone}" if condition.zone else "this machine's time zone"


def _quoted(name: str) -> str:
    return f"`{quotable(name, 200)}`"
