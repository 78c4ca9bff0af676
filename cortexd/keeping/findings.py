"""What is left of a model's findings when something is forgotten.

The model had the forgotten words before it, and may have taken them into its wording of anything else.
"""

from collections import defaultdict
from functools import cache, cached_property
from typing import Any

from cortexd.keeping import traces
from cortexd.keeping.plan import Plan
from cortexd.model.events import EventType
from cortexd.model.findings import STATEMENTS
from cortexd.model.items import MESSAGE, Item, Status
from cortexd.store.erasure import without
from cortexd.workspace import Workspace

Fields = dict[str, Any]
_WORDING = ("text", "detail", "who")
_USUAL_CALL, _LONGEST_CALL = 12, 100
"""In messages, with the two before the batch. The setting may have been another when the model read."""


class FindingsLeft:
    """The caller holds a transaction."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self._derived, self._detector, self._plan = workspace.derived, workspace.detector(), plan
        self._reach = min(max(workspace.settings.llm.batch_size + 2, _USUAL_CALL), _LONGEST_CALL)

    def of(self, findings: list[Fields | None], upto: int) -> list[Fields | None]:
        """Emptied and not removed: a finding's place in the list is part of its item's anchor.

        Words that go, and that no item or message would show in a preview, are added to the plan.
        """
        left = (self._left(finding) if finding else None for finding in findings)
        left = (self._without_what_it_overheard(one, upto) if one else None for one in left)
        return [one | {"hints": self.hints(one["hints"])} if one and one.get("hints") else one for one in left]

    def hints(self, hints: str) -> str:
        terms, plan = self._detector.lexicon.terms, self._plan
        return " ".join(
            hint for hint in hints.split() if plan.terms.isdisjoint(terms(hint)) and not plan.is_about(hint)
        )

    def _left(self, finding: Fields) -> Fields | None:
        plan, seq = self._plan, finding["seq"]
        if not self._is_still_quoted(finding):
            if self._derived.event(seq).type is EventType.ERASED:
                plan.words.append((f"{MESSAGE}{seq}", finding["quote"]))
            return None
        tainted = [name for name in _WORDING if self._leans_on_it(finding[name])]
        tainted += ["target"] * (finding["target"] in plan.items)
        is_beside_it = any(item.kind == finding["sort"] and seq in item.sources for item in plan.items.values())
        if not tainted and not is_beside_it:
            return finding
        # With no wording of its own, a statement stands as its sentence was said.
        left = finding | dict.fromkeys(tainted, "")
        if "target" in tainted and (before := self._replaced_before(plan.items[finding["target"]])):
            left["target"] = before.id
        return left if self._states_another_item(finding) else None

    def _replaced_before(self, item: Item) -> Item | None:
        """What would be in force again, though the finding has long since put something else in its place."""
        older = (old for old in self._derived.replaced_by(item) if old.status is Status.SUPERSEDED)
        return next((old for old in older if old.kind is item.kind and old.id not in self._plan.items), None)

    def _without_what_it_overheard(self, finding: Fields, upto: int) -> Fields:
        """A finding on one message may tell of another in the same call."""
        gone = {term for seq, terms in self._said_only_there.get(finding["seq"], ()) if seq <= upto for term in terms}
        tainted = [
            name for name in _WORDING if gone and not gone.isdisjoint(self._detector.lexicon.terms(finding[name]))
        ]
        self._plan.words += [("model", finding[name]) for name in tainted]
        return finding | dict.fromkeys(tainted, "")

    @cached_property
    def _said_only_there(self) -> dict[int, list[tuple[int, set[str]]]]:
        """For a message: those near it that are cut or wiped, each with the terms that the messages around it lack."""
        plan, terms = self._plan, self._detector.lexicon.terms

        @cache
        def left_of(seq: int) -> tuple[str, ...]:
            text = without(*plan.cuts[seq]) if seq in plan.cuts else self._derived.event(seq).text
            return () if seq in plan.wipes else terms(text)

        texts = {seq: event.text for seq, event in plan.wipes.items() if event.type is EventType.MESSAGE}
        found = defaultdict(list)
        for seq, text in (texts | {seq: text for seq, (text, _) in plan.cuts.items()}).items():
            near = [other for other, _ in self._derived.journal.around(seq, self._reach) if other not in plan.wipes]
            lost = set(terms(text)).difference(*map(left_of, near))
            for other in near:
                found[other].append((seq, lost))
        return found

    def _is_still_quoted(self, finding: Fields) -> bool:
        plan, seq, quote = self._plan, finding["seq"], finding["quote"]
        words, left = self._detector.lexicon.words, without(*plan.cuts[seq]) if seq in plan.cuts else quote
        return seq not in plan.wipes and " ".join(words(quote)) in " ".join(words(left)) and not plan.is_about(quote)

    def _leans_on_it(self, text: str) -> bool:
        gone = self._plan.items.values()
        return self._plan.is_about(text) or any(self._takes_after(item, text) for item in gone)

    def _takes_after(self, item: Item, text: str) -> bool:
        """Not by words alone that stay in what the item had replaced, such as their common subject."""
        if not traces.touches(item, self._detector)(text):
            return False
        before, terms = self._replaced_before(item), self._detector.lexicon.terms
        return not (before and set(terms(text)).intersection(terms(item.text)) <= set(terms(before.text)))

    def _states_another_item(self, finding: Fields) -> bool:
        if finding["sort"] not in STATEMENTS or self._plan.is_about(finding["text"]):
            return False
        others = (item for item in self._derived.made_at(finding["seq"]) if item.id not in self._plan.items)
        said = finding["text"], finding["quote"]
        return any(any(map(traces.says(item, self._detector), said)) for item in others if item.kind == finding["sort"])
