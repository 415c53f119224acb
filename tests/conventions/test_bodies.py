import pytest

from sitegen.conventions.body import read_body
from sitegen.conventions.bot import BotNote, ReportedCounts, read_bot_comment
from sitegen.conventions.platforms import platform_of_job
from sitegen.conventions.targets import Target
from tests.support import fenced, preset, traceback

DISABLED, PYTORCH = preset("disabled"), preset("pytorch")


@pytest.mark.parametrize(
    ("text", "known", "unknown"),
    [
        ("", (), ()),
        ("Platforms: ", (), ()),
        ("Platforms: all", (), ()),
        ("intro\r\n   PLATFORMS:  Linux ,win\r\nmore", ("linux", "win"), ()),
        ("**Platforms:** `linux` and arm64 (mostly)", ("linux", "arm64"), ()),
        ("Platforms: <which ones?>", (), ("<which ones?>",)),
        ("Platforms: N/A", (), ()),
        ("Platforms: Windows 11 only", ("windows",), ()),
        ("Platforms: all except windows", (), ("all except windows",)),
        ("Platforms:\n\n- linux\n* mac\n\n- a later list", ("linux", "mac"), ()),
        ("Python platforms: linux", (), ()),
        (fenced("Platforms: linux"), (), ()),
        ("<!--\nPlatforms: linux\n-->", (), ()),
    ],
)
def test_platforms(text, known, unknown):
    assert read_body(text, DISABLED).platforms == (known, unknown)


def test_pytorch_drops_the_platforms_that_it_does_not_know():
    assert read_body("Platforms: rocm, linxu", PYTORCH).platforms == (("rocm",), ("linxu",))


@pytest.mark.parametrize(
    ("text", "cc"),
    [
        ("cc @dev-a @acme/core-team @DEV-A", ("dev-a", "acme/core-team")),
        ("It broke. /cc @dev-a, @dev-b.", ("dev-a", "dev-b")),
        ("cc ops@example.com @dev-a", ("dev-a",)),
        ("cc @dev-a: should we use @unittest.skip or @skipIf(x) or `@slow`?", ("dev-a",)),
        ("@slowTest\ndef test_a(): ...", ()),
        (fenced("cc @dev-a"), ()),
        ("cc:\n@dev-a\n@dev-b", ("dev-a", "dev-b")),
        ("built with gcc @home", ()),
        ("```\nnever closed\n\ncc @dev-a", ("dev-a",)),
    ],
)
def test_cc(text, cc):
    assert read_body(text, DISABLED).cc == cc


@pytest.mark.parametrize(
    ("ending", "counts"),
    [
        ("been determined flaky in 4 workflow(s) with 5 red and 6 green.", (3, 4, 5, 6)),
        ("been determined flaky in 4 workflow(s) with 5 failures and 6 successes.", (3, 4, 5, 6)),
        ("flakily failed in 4 workflow(s).", (3, 4, None, None)),
    ],
)
def test_the_bots_counts(ending, counts):
    assert read_body(f"  Over the past 3 hours, it has {ending}", PYTORCH).counts == ReportedCounts(*counts)


def test_a_bots_whole_body():
    error = traceback("KeyError: 'sku'")
    footer = (
        "To execute this test, run the following from the base repo dir:\n    SLOW=1 python t.py A.test_b\n"
    )
    body = read_body(
        "See [logs](https://github.com/acme/widgets/runs/7) and https://example.com/docs.\n\n"
        f"<details><summary>Sample error message</summary>\n\n{fenced(error + footer)}\n\n</details>\n\n"
        "  Test file path: `shop/test_cart.py or test_cart`\n\nFetchError: the bot's own trouble\n",
        PYTORCH,
    )
    assert body.log_urls == ("https://github.com/acme/widgets/runs/7",)
    assert body.excerpts == ((error + footer).strip(),)
    assert (body.repro, body.file) == ("SLOW=1 python t.py A.test_b", "shop/test_cart.py")


@pytest.mark.parametrize("text", ["To reproduce: `pytest -k add`", "## Repro\n\n```sh\n$ pytest -k add\n```"])
def test_a_persons_command_to_reproduce(text):
    assert read_body(text, DISABLED).repro == "pytest -k add"


def test_an_unfenced_traceback_is_an_excerpt():
    [excerpt] = read_body(f"I saw this:\n{traceback('KeyError: 1')}\ncc @dev-a", DISABLED).excerpts
    assert excerpt.strip() == traceback("KeyError: 1").strip()


FOUND = "flakiness has been found [here](https://ci.example/1)."


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            f"Another case of {FOUND} Please verify the list includes all of [linux, win].",
            BotNote("recurrence", "https://ci.example/1", ("linux", "win")),
        ),
        (
            f"Another case of trunk {FOUND} Reopening issue. The list of platforms [linux] does not appear to "
            "contain all the recently affected platforms [linux, rocm]. Adding [rocm].",
            BotNote("recurrence", "https://ci.example/1", ("linux", "rocm"), ("rocm",)),
        ),
        (
            "Resolving the issue because the test is not flaky anymore after 151 reruns without any failures",
            BotNote("resolution", green_reruns=151),
        ),
        ("Resolving the issue because the tests are no longer flaky", BotNote("resolution")),
        (
            "The following tests were removed from the list as they pass: test_a (m.A), test_b (m.B)",
            BotNote("removal", removed=(Target("test_a", "m.A"), Target("test_b", "m.B"))),
        ),
        (
            "<!-- validation-comment-start -->Hello there!\n<b>WARNING!</b> linxu is no platform.",
            BotNote("validation", complaints="linxu is no platform."),
        ),
        ("Thanks for the report.", None),
    ],
)
def test_the_bots_comments(text, note):
    assert read_bot_comment(text) == note


@pytest.mark.parametrize(
    ("names", "convention", "platform"),
    [
        (["test (ubuntu-24.04, 3.12)"], DISABLED, "linux"),
        (["unit-win2022"], DISABLED, "windows"),
        (["Darwin arm64"], DISABLED, "macos"),
        (["machine-window-tests"], DISABLED, "other"),
        (["tests-mac", "ubuntu-latest"], DISABLED, "macos"),
        (["linux-noble-rocm / test"], DISABLED, "linux"),
        (["linux-noble-rocm / test"], PYTORCH, "rocm"),
    ],
)
def test_the_platform_of_a_job(names, convention, platform):
    assert platform_of_job(names, convention.job_platforms) == platform
