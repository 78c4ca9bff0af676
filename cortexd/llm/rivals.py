"""A second, small call, on the old notes that a batch's findings may outdate and that the first call did not show.

The first call's notes are chosen by the person's words, and "I report to Albers now" has none of "my boss is
Kettner". The model's wording and its hints have, but they are known only once it has answered.
"""

import heapq
from dataclasses import dataclass
from typing import Any

from cortexd.detect.detector import Detector
from cortexd.llm.batches import Job, named_by
from cortexd.llm.prompt import Prompt, write_comparison
from cortexd.memory import matching
from cortexd.model.events import USER
from cortexd.model.findings import STATEMENTS, Finding
from cortexd.model.items import LASTING, Item, Status
from cortexd.settings.schema import Llm
from cortexd.workspace import Workspace

_PER_FINDING, _PAIRS = 2, 8
_CONTROL = "1"
_LEAD_UP_CHARS = 60


@dataclass(frozen=True, slots=True)
class Comparison:
    pairs: list[tuple[Finding, Item]]
    prompt: Prompt

    def applied(self, answer: dict[str, Any], findings: list[Finding]) -> list[Finding]:
        """The findings, of which each that the answer names replaces its old note."""
        named = list(map(str, given)) if isinstance(given := answer.get("outdated"), list) else []
        outdated = [pair for number, pair in enumerate(self.pairs, 2) if str(number) in named and _CONTROL not in named]
        replacing = {
            new: [new.replacing(old.id, old.kind) for one, old in outdated if one == new] for new, _ in outdated
        }
        return [one for finding in findings for one in replacing.get(finding, [finding])]


def comparison(
    workspace: Workspace, settings: Llm, detector: Detector, job: Job, findings: list[Finding]
) -> Comparison | None:
    """None if no such note is left."""
    persons = {said.seq: said for said in job.prompt.messages if said.event.role == USER}
    tied: list[tuple[float, Finding, Item]] = []
    with workspace.reading():
        for new in (one for one in findings if one.sort in STATEMENTS and one.seq in persons and not one.target):
            audience, words = persons[new.seq].event.audience, f"{new.text or new.quote} {new.hints}"
            named = (item for item, _ in named_by(workspace.index.within(audience), detector.tokenizer.telling(words)))
            unseen = (old for old in named if old.id not in job.prompt.notes and _could_be_replaced(old, new, audience))
            ties = ((matching.tie(detector.lexicon, words, old), new, old) for old in unseen)
            tied += heapq.nlargest(_PER_FINDING, ties, key=lambda entry: entry[0])
    best = heapq.nlargest(_PAIRS, tied, key=lambda entry: entry[0])
    pairs = [(new, old) for tie, new, old in best if tie >= matching.ONE_MATTER]
    texts = [(old.text, new.text or new.quote, _around(new.quote, persons[new.seq].prose)) for new, old in pairs]
    return Comparison(pairs, write_comparison(settings, texts)) if pairs else None


def _around(quote: str, prose: str) -> str:
    return prose[max(prose.find(quote) - _LEAD_UP_CHARS, 0) :]


def _could_be_replaced(old: Item, new: Finding, audience: str) -> bool:
    return old.kind in LASTING and old.status is Status.OPEN and old.audience == audience and old.sources[0] < new.seq
