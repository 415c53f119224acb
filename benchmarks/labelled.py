"""Signatures against labelled public data: `python -m benchmarks.labelled logs FOLDER`, or `bugs FILE`.

FOLDER holds logs and an index.jsonl of `{"file", "chunk": [the lines that say why it failed]}`.
FILE holds JSON lines `{"project", "group", "test", "text"}`, where a group is one bug.
"""

import json
import sys
from itertools import combinations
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


def score_bugs(file: Path) -> None:
    """Over the pairs of failures within one project, since a site is of one project."""
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    ids = [Analyser().analyse(row["text"], row["test"]).signatures[0].id for row in rows]
    pairs = [
        (one["group"] == other["group"], one_id == other_id)
        for (one, one_id), (other, other_id) in combinations(zip(rows, ids, strict=True), 2)
        if one["project"] == other["project"]
    ]
    both = pairs.count((True, True))
    precision, recall = (both / max(sum(pair[side] for pair in pairs), 1) for side in (1, 0))
    f1 = 2 * precision * recall / (precision + recall) if both else 0
    print(f"{len(rows)} failures: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}")


if __name__ == "__main__":
    {"logs": score_logs, "bugs": score_bugs}[sys.argv[1]](Path(sys.argv[2]))
