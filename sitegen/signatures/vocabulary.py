"""What is known about particular messages, and which failures are the infrastructure's.

Patterns see `Type: message`, except where they say otherwise.
"""

import re
from typing import Literal

from sitegen.signatures.cleaning import STEP_START, without_escapes, without_prefixes
from sitegen.signatures.model import Error, Weight


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


# The real error is elsewhere: these only pass the news on.
WRAPPERS = _any_of(
    r"Caused by (?:sample|reference|error) input",
    r"Process(?:es)? [\d ,]+ (?:exited|terminated) with (?:error|exit) code",
    r"Expected (?:zero exit code|exit code \d)|Expect process \d+ exit code",
    r"^(?:\w+: )?\S+(?: \d+/\d+)? failed!",
    r"CompilationError: at \d|^\w+: Failed to import \S+$|operation failed in the TorchScript interpreter",
    r"Caught exception:?$|Caught \w+ in (?:DataLoader worker|replica|pin memory)",
    r"(?:ChildFailedError|ProcessRaisedException|SubprocException|RemoteTraceback|InvocationTargetException)\b",
    r"CppCompileError|CalledProcessError|returned non-zero exit status|Command failed|subprocess-exited-with-error",
    r"Failed doctest test for |contains \d+ failed subtest",
    r"\b\d+ subtests? failed|ERR_TEST_FAILURE\]: test failed|^(?:\w+: )?test failed",
    r"process terminated with (?:status|signal)|\bexited with exit status \d+$|(?:^|: )exit status \d+$",
    r"race detected during execution of test|called `Result::unwrap\(\)` on an `Err` value: Any",
    r"(?i:(?:process|script|step|command|hook|job|pull) "
    r"(?:completed|exited|failed|finished|returned) with (?:exit |error )?(?:code|status))",
    r"The process '[^']*' failed with exit code|Executing the custom container|(?:operation|task) was canceled",
    r"make(?:\[\d+\])?: \*\*\*|^FAILED: |ninja: build stopped|ld returned \d+ exit|linker command failed",
    r"aborting due to|could not compile|Child_process exited|(?:Final )?[Aa]ttempt (?:\d+ )?failed",
    r"Compilation failed$|^\[error\] (?:Total time|\w+ errors? found)|Process exited with code|failed with exit \d",
    r"^\[ERROR\] (?:-> \[Help|To see the full|Re-run Maven|For more information|\[Help|After correcting|Please refer)",
    r"^(?:error: )?(?:build|test run) failed$|recipe for target .* failed|^rake aborted!|^Execution halted",
    r"^\W*(?i:error)\W+(?:Found \d+ errors?|One or more errors occurred)\W*$",
    r"Process Exit Code: |^\[ERROR\] Command was |failed with non-zero exit code|command finished with error",
    r"^npm (?:ERR!|error)(?: (?:Run \"npm help|Usage:|code \w+$|npm \w+$)|$)|^Test Run (?:Aborted|Failed)",
    r"ELIFECYCLE|A complete log of this run|marked build as failure|^ERROR: Step .* failed",
)

# Another process noticing that its peer died.
ECHOES = _any_of(
    r"Connection (?:closed|reset) by (?:remote )?peer|Broken pipe|remote process exited",
    r"EOFError|end of file|pipe closed|NCCL communicator was aborted|[Ff]ailed to recv, got 0 bytes",
    r"^(?:KeyboardInterrupt|SystemExit)",
)

# Code raises and catches these as a matter of course, so one that was being handled is no root cause.
CONTROL_FLOW = {
    "KeyError", "StopIteration", "StopAsyncIteration", "Empty", "AttributeError", "CancelledError",
    "GeneratorExit",
}  # fmt: skip

# Messages that say nothing by themselves, and that `stock_wording` cannot tell by their words alone, each under the
# name of its family. These see the message alone, masked. Within one test function, a family is one
# signature, whatever values were compared.
GENERIC = {
    family: re.compile(pattern)
    for family, pattern in {
        "tensors differ": r"^Tensor(?:s|-likes) (?:are not (?:close|equal)|failed to compare)",
        "scalars differ": r"^Scalars (?:are not (?:close|equal)|failed to compare)",
        "arrays differ": r"^(?:Arrays|Items) are not (?:almost )?equal|^Not equal to tolerance",
        "attributes differ": r"^The (?:values for attribute|length of the sequences|keys of the mappings)",
        "not true": r"^\S.* is not (?:true|false)$|falsy value|^Should be (?:true|false)|^Expected (?:true|false)",
        "assert": r"^assert\b|^assertion (?:failed|`)|^(?i:assertion failed|failed|test failed|fail|error)\W*$",
        "unequal": r"^(?:['\"(\[{<].*|[\w.]+\(.*|\S+) (?:!=|!==|==|===) |To accept the new output"
        r"|^(?:Lists|Tuples|Sets|Dicts|Sequences) differ|^Not equal\b"
        r"|^(?:Booleans|Object comparison|String comparison) (?:mismatch|failed)|^Element counts were not"
        r"|^Items in the (?:first|second) set|^Expected (?:values to be|\"actual\"|inputs to be)",
        "out of order": r" not (?:greater|less) than ",
        "identity": r"^unexpectedly (?:None|identical)|^\S.* is not (?:None|an instance of .*|True|False)$",
        "membership": r"^['\"(\[<].* (?:not|unexpectedly) found in ['\"(\[{<]",
        "no match": r"^Regex(?:p| pattern)? (?:didn't|did not) match|^['\"].*['\"] does not match ['\"]"
        r"|^The input (?:did not|was expected to not) match|^std(?:out|err) did not match",
        "expected": r"(?i)^(?:expected|want(?:ed)?|got):? ?(?:[<\[{('\"].*|\S+)[,;]? "
        r"(?:but (?:was|got|found)|to |got|want)"
        r"|\) = .*[,;] want |^(?:Expecting|Expected)\b[\w ]{0,20}:?$|mismatch \(-want",
        "matcher": r"^(?:Timed out \S+ waiting for )?expect\(|^Timed out retrying\b"
        r"|^\w*Assert\.\w+(?:\(\) Failure| failed\.(?! (?!Expected)\w))"
        r"|^Assert\.That\(|^Failed asserting that |^Expected(?:: | (?:truthy|false or nil|\S+ to ))"
        r"|^(?:Assertion with \S+|match \(=\)) failed$",
        "not raised": r"^\S+ not (?:raised|triggered)|^DID NOT (?:RAISE|WARN)|^Missing expected (?:exception|rejection)"
        r"|^Expected (?:exception|\S+ to be thrown)|^An error is expected but got nil|^test did not panic"
        r"|^Expecting code to raise|^\S+ expected but nothing was raised",
        "calls": r"^Mismatched .* function calls|^function should not have been called"
        r"|^Expected '\w+' to (?:not )?(?:have been|be) called"
        r"|^Wanted but not invoked|^expected call not found",
        "status": r"(?i)^expected (?:the )?response (?:status code|to (?:have|be))",
        "unexpected success": r"(?i)^unexpected success|^\[XPASS",
        "inaccurate": r"^Accuracy failed",
        "exit": r"(?i)^(?:process|child|worker)(?:es)? (?:<n> )?(?:exited|terminated(?! or)|died|crashed)\b",
        "leak": r"^CUDA (?:driver API confirmed a leak|caching allocator reports a memory leak)"
        r"|^found unexpected goroutines",
        "gradients differ": r"^(?:While considering the \w+ part of complex \w+ only, )?Jacobian (?:mismatch|computed)",
        "null": r"nil pointer dereference|^null$|^all goroutines are asleep|^explicit panic"
        r"|on an `Err` value: (?:\w+\()*(?:\(\)|\w+)\)*$",
    }.items()
}

# The other families are an assertion's wording, which in another type of error may well say something.
GENERIC_IN_ANY_ERROR = {"exit", "leak", "gradients differ", "null", "unexpected success", "matcher"}

# The language's own words for a slip. The same slip in the same function is one bug, in any test.
SLIPS = _any_of(
    r"^(?:list|tuple|string) index out of range|^(?:runtime error: )?(?:index|slice bounds) out of (?:range|bounds)",
    r"^Cannot (?:read|set) propert(?:y|ies) .*of (?:undefined|null)",
    r"^undefined method \S+ for nil|^Call to a member function \S+ on null",
    r"^'NoneType' object is not \w+|^called `Option::unwrap\(\)` on a `None` value|^Index <n> out of bounds",
    r"^(?:String|Array) index out of range|^Cannot invoke .* is null$|^Object reference not set to an instance",
)


Origin = Literal[
    "code",
    "machine",  # by its words. The project's code ran into it, and may have caused it
    "outside",  # the runner or a set-up step failed by itself
]

_RUNNER = re.compile(
    r"runner has received a shutdown signal|lost communication with the server|pod failed to come online"
    r"|hudson\.remoting|ChannelClosedException|Agent went offline"
)
_MACHINE = re.compile(
    r"No space left on device|ENOSPC|not enough space on the disk|Disk quota exceeded"
    r"|No CUDA GPUs are available|uncorrectable ECC"
)
_NETWORK = re.compile(
    r"Temporary failure (?:in name resolution|resolving)|Could not resolve host|EAI_AGAIN"
    r"|(?i:API rate limit exceeded|toomanyrequests)"
)
# These are everyday words in a test, or in a script that tries the project's own server.
_DOWNLOAD = re.compile(
    r"(?i:(?:failed|unable) to (?:download|fetch|pull|upload|connect)|error (?:while )?(?:fetching|cloning))"
    r"|Error response from daemon|Cannot connect to the Docker daemon|unable to access|RPC failed|early EOF"
    r"|(?i:credentials|AccessDenied|(?:connection|operation|read) (?:reset|timed out)|TLS handshake)"
    r"|ECONNRESET|ETIMEDOUT|curl: \((?:6|7|28|35|56)\)|Bad Gateway|Service Unavailable|Gateway Time-?out"
)
_ASKED_WRONGLY = re.compile(
    r"(?i)\b404\b|not found|manifest unknown|no such (?:image|file|container)|does not exist|invalid"
    r"|localhost|127\.0\.0\.1|\[::1\]"
)
CHECK = re.compile(r"(?i)assert|\bexpect|\bwant\b|^not ok|^FAIL\b")
_DOWNLOADER = re.compile(r"curl: |fatal: |npm (?:ERR!|error)|E: |(?:docker: )?Error response from daemon")
# An installer's last line is seldom its reason: pip goes on to say that the package does not exist.
_GAVE_UP = re.compile(
    r"Retry\(total=0,.{0,400}(?:name resolution|ReadTimeoutError|ConnectionResetError)"
    r"|npm (?:ERR!|error) code (?:ECONNRESET|ETIMEDOUT|EAI_AGAIN|E50[234])\b"
)
_SHELL_KEYWORDS = re.compile(r"^(?:(?:if|then|elif|else|fi|do|done|!)(?: +|$))+")
_SETUP = re.compile(
    r"(?:sudo )?(?:python[\d.]* -m |uv )?(?:"
    r"[\w-]+/[\w./-]*(?:checkout|setup|cache|artifact|login|install|credentials|toolchain)[\w./-]*@\S+$"
    r"|(?:pip3?|pipx|npm|yarn|pnpm|bundle|gem|composer|poetry|brew|choco|conda|mamba|micromamba|rustup|uv) "
    r"(?:install|ci|sync|env|create|update|toolchain)"
    r"|(?:apt|apt-get|apk|dnf|yum|curl|wget|git|cd|set|export|echo|mkdir|source|tar|unzip|chmod)\b"
    r"|docker (?:pull|login)|go mod download|cargo fetch|dotnet restore|npx playwright install|#|-|\[|test )"
)
_LONGEST_WHOLE_TEXT = 30_000  # a longer one is the end of a step, whose start is cut off


def origin_of(error: Error, text: str, *, in_test: bool) -> Origin:
    words = " ".join([error.text, *error.detail[:1]])
    if CHECK.search(error.text):  # it quotes the words
        return "code"
    is_the_machines = any(pattern.search(words) for pattern in (_RUNNER, _MACHINE, _NETWORK))
    if in_test or any(not frame.is_library for frame in error.frames):
        return "machine" if is_the_machines else "code"
    if _RUNNER.search(words) or (
        _MACHINE.search(words) and error.weight in (Weight.MENTION, Weight.TOOL, Weight.VERDICT)
    ):
        return "outside"
    may_be_a_download = is_the_machines or (_DOWNLOAD.search(words) and not _ASKED_WRONGLY.search(words))
    if (may_be_a_download or _GAVE_UP.search(text)) and _is_in_setup(error, text):
        return "outside"
    return "machine" if is_the_machines else "code"


def _is_in_setup(error: Error, text: str) -> bool:
    """Return whether the failed step only set things up. Actions echoes each script, and first fetches actions."""
    if STEP_START not in text:
        is_a_tools = _DOWNLOADER.match(error.text) or f"##[error]{error.message}" in text
        return bool(is_a_tools) and len(text) < _LONGEST_WHOLE_TEXT
    step = without_prefixes(without_escapes(text)).partition(STEP_START)[2]
    script = re.split(r"\n(?:shell: |with:|env:|##\[endgroup\])", step.replace("\r", ""), maxsplit=1)[0]
    commands = (
        _SHELL_KEYWORDS.sub("", command.strip())
        for command in re.split(r"\n|&&|\|\||;", script.replace("\\\n", " "))
    )
    return all(_SETUP.match(command) for command in commands if command)
