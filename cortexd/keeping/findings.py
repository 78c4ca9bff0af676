"""What is left of a model's findings when something is forgotten.

The model had the forgotten words before it, and may have taken them into its wording of anything else.
"""

from typing import Any

from cortexd.keeping import traces
from cortexd.keeping.plan import Plan
from cortexd.model.findings import STATEMENTS
from cortexd.store.erasure import without
from cortexd.workspace import Workspace

Fields = dict[str, Any]
_WORDING = ("text", "detail", "who")


class FindingsLeft:
    """The caller holds a transaction."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self._derived, self._detector, self._plan = workspace.derived, workspace.detector(), plan

    def of(self, findings: list[Fields | None]) -> list[Fields | None]:
        """Emptied and not removed: a finding's place in the list is part of its item's anchor."""
        left = (self._left(finding) if finding else None for finding in findings)
        return [one | {"hints": self.hints(one["hints"])} if one and one.get("hints") else one for one in left]

    def hints(self, hints: str) -> str:
        terms, plan = self._detector.lexicon.terms, self._plan
        return " ".join(
            hint for hint in hints.split() if plan.terms.isdisjoint(terms(hint)) and not plan.is_about(hint)
        )

    def _left(self, finding: Fields) -> Fields | None:
        plan, seq = self._plan, finding["seq"]
        if not self._is_still_quoted(finding):
            return None
        tainted = [name for name in _WORDING if self._leans_on_it(finding[name])]
        tainted += ["target"] * (finding["target"] in plan.items)
        is_beside_it = any(item.kind == finding["sort"] and seq in item.sources for item in plan.items.values())
        if not tainted and not is_beside_it:
            return finding
        # With no wording of its own, a statement stands as its sentence was said.
        return finding | dict.fromkeys(tainted, "") if self._states_another_item(finding) else None

    def _is_still_quoted(self, finding: Fields) -> bool:
        plan, seq, quote = self._plan, finding["seq"], finding["quote"]
        words, left = self._detector.lexicon.words, without(*plan.cuts[seq]) if seq in plan.cuts else quote
        return seq not in plan.wipes and " ".join(words(quote)) in " ".join(words(left)) and not plan.is_about(quote)

    def _leans_on_it(self, text: str) -> bool:
        gone = self._plan.items.values()
        return self._plan.is_about(text) or any(traces.touches(item, self._detector)(text) for item in gone)

    def _states_another_item(self, finding: Fields) -> bool:
        if finding["sort"] not in STATEMENTS or self._plan.is_about(finding["text"]):
            return False
        others = (item for item in self._derived.made_at(finding["seq"]) if item.id not in self._plan.items)
        said = finding["text"], finding["quote"]
        return any(any(map(traces.says(item, self._detector), said)) for item in others if item.kind == finding["sort"])
