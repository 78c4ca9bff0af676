"""Scores whether recall gives what the agent found out about a fault: `causes.py [FILE] [--explain]`.

`#` starts a history and `=` a session. `U:` and `A:` are messages. `?` is a later prompt, with words of the finding
that it needs, or `-` if it needs none.
"""

import argparse
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from cortexd import Cortex

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
ROLES = {"U:": "user", "A:": "assistant"}


def messages(history: str) -> Iterator[dict[str, Any]]:
    for number, session in enumerate(history.split("\n=\n")[1:]):
        for minute, line in enumerate(line for line in session.splitlines() if line[:2] in ROLES):
            said = {"role": ROLES[line[:2]], "content": line[3:].replace("\\n", "\n"), "session": str(number)}
            yield said | {"timestamp": (START + timedelta(days=3 * number, minutes=minute)).isoformat()}


def score(history: str, cortex: Cortex, explain: bool) -> Counter[str]:
    counts = Counter[str]()
    cortex.ingest(messages(history))
    for prompt, key in (line[2:].rsplit(" | ", 1) for line in history.splitlines() if line.startswith("? ")):
        recall = cortex.recall(prompt, as_of=START + timedelta(days=40))
        is_quoted = 'who="assistant"' in "".join(line for line in recall.text.splitlines() if 'kind="message"' in line)
        if key == "-":
            told = "needs none: gets the agent's words" if is_quoted else "needs none: right"
        elif key in recall.text:
            told = "needs a finding: right"
        else:
            told = "needs a finding: gets other words of the agent's" if is_quoted else "needs a finding: gets none"
        counts[told] += 1
        if explain and not told.endswith("right"):
            print(f"{told}: {prompt} | {key} | {[(item['id'], item['text']) for item in recall.items]}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).parent / "causes" / "kept-out.txt")
    parser.add_argument("--explain", action="store_true", help="Print the errors. Not for the kept-out file.")
    arguments, counts = parser.parse_args(), Counter[str]()
    for history in f"\n{arguments.file.read_text(encoding='utf-8')}".split("\n# ")[1:]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(CORTEXD_HOME=folder, XDG_CONFIG_HOME=folder, CORTEXD_TIMEZONE="UTC")
            with Cortex(Path(folder) / "workspace") as cortex:
                counts += score(history, cortex, arguments.explain)
    for told, count in sorted(counts.items()):
        print(f"{count:>4}  {told}")


if __name__ == "__main__":
    main()
