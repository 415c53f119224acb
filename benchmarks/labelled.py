"""The line that is shown for a log, against labelled public data: `python -m benchmarks.labelled FOLDER`.

FOLDER holds logs and an index.jsonl of `{"file", "chunk": [the lines that say why it failed]}`.
"""

import json
import sys
from pathlib import Path

from sitegen.signatures import Analyser
from sitegen.signatures.explanation import explain_text


def score_logs(folder: Path) -> None:
    """A log is right if the line that is shown is one of those labelled."""
    rows = [json.loads(line) for line in (folder / "index.jsonl").read_bytes().splitlines()]
    right = 0
    for row in rows:
        explanation = explain_text([(folder / row["file"]).read_text("utf-8")], Analyser())
        shown = " ".join(explanation.signature.plain_line.split()) if explanation else ""
        labelled = [" ".join(line.split()) for line in row["chunk"]]
        is_right = bool(shown) and any(shown in line or (line in shown and line[15:]) for line in labelled)
        right += is_right
        if not is_right:
            print(f"{row['file']}: {shown[:120]}", file=sys.stderr)
    print(f"{right} of {len(rows)} logs")


if __name__ == "__main__":
    score_logs(Path(sys.argv[1]))
