"""A second, small call, on the old notes that a batch's findings may outdate and that the first call did not show.

The first call's notes are chosen by the person's words, and "I report to Albers now" has none of "my boss is
Kettner". The model's wording and its hints have, but they are known only once it has answered.
"""

import heapq
from dataclasses import dataclass
from typing import Any

from cortexd.agents.scope import is_for_elsewhere
from cortexd.detect.detector import Detector
from cortexd.llm.batches import Job, named_by
from cortexd.llm.prompt import Prompt, write_comparison
from cortexd.memory import matching
from cortexd.model.events import USER, Event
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
    """None if no such note is left, or if something has been erased since the first call."""
    persons = {said.seq: said for said in job.prompt.messages if said.event.role == USER}
    tied: list[tuple[float, Finding, Item]] = []
    with workspace.reading():
        if job.is_outdated(workspace):
            return None
        for new in (one for one in findings if one.sort in STATEMENTS and one.seq in persons and not one.target):
            said, words = persons[new.seq].event, f"{new.text or new.quote} {new.hints}"
            named = named_by(workspace.index.within(said.audience), detector.tokenizer.telling(words))
            unseen = (old for old, _ in named if old.id not in job.prompt.notes and _could_be_replaced(old, new, said))
            here = (old for old in unseen if not is_for_elsewhere(old, said.session, said.cwd, workspace.derived))
            ties = ((matching.tie(detector.lexicon, words, old), new, old) for old in here)
            tied += heapq.nlargest(_PER_FINDING, ties, key=lambda entry: entry[0])
    best = heapq.nlargest(_PAIRS, tied, key=lambda entry: entry[0])
    pairs = [(new, old) for tie, new, old in best if tie >= matching.ONE_MATTER]
    texts = [(old.text, new.text or new.quote, _around(new.quote, persons[new.seq].prose)) for new, old in pairs]
    return Comparison(pairs, write_comparison(settings, texts)) if pairs else None


def _around(quote: str, prose: str) -> str:
    return prose[max(prose.find(quote) - _LEAD_UP_CHARS, 0) :]


def _could_be_replaced(old: Item, new: Finding, said: Event) -> bool:
    is_in_force = old.kind in LASTING and old.status is Status.OPEN
    return is_in_force and old.audience == said.audience and old.sources[0] < new.seq
