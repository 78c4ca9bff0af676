"""How far a memory may be trusted for this prompt. Old memory never overpowers the person's present words."""

from dataclasses import dataclass
from enum import StrEnum

from cortexd.agents.scope import is_for_elsewhere
from cortexd.model.items import BY_ITS_WORDING, Item, Kind, Status
from cortexd.model.signals import Sentence
from cortexd.model.times import DAY
from cortexd.store.derived import Derived
from cortexd.turn import contrast
from cortexd.turn.candidates import Candidate
from cortexd.turn.overriding import overrides
from cortexd.turn.staleness import fresh_days, is_stale
from cortexd.workspace import Workspace


class Verdict(StrEnum):
    USE = "use"
    WEAK_CONTEXT = "weak_context"
    VERIFY_FIRST = "verify_first"
    CONFIRM_FIRST = "confirm_first"
    OVERRIDDEN = "overridden"
    OUT_OF_SCOPE = "out_of_scope"
    HISTORY_ONLY = "history_only"
    NEVER = "never"


OFFERED = (Verdict.USE, Verdict.VERIFY_FIRST, Verdict.CONFIRM_FIRST, Verdict.WEAK_CONTEXT)
STALE = (Verdict.VERIFY_FIRST, Verdict.CONFIRM_FIRST)
ENDED = "the time that it names has passed"
_DORMANT = 14 * DAY


@dataclass(frozen=True, slots=True)
class Occasion:
    prompt: str
    sentences: list[Sentence]
    as_of: int
    session: str = ""
    cwd: str = ""
    group: str = ""
    """If the prompt comes from a group chat, that chat's name."""
    is_kept: bool = True
    """Whether what is recalled stays in the session's context, and so need not be given again."""

    @property
    def prose(self) -> str:
        """The prompt without its code and quotations."""
        return " ".join(sentence.text for sentence in self.sentences)


def judge(candidate: Candidate, occasion: Occasion, workspace: Workspace) -> tuple[Verdict, str]:
    """The verdict, and its reason."""
    item = candidate.item
    if item.status in (Status.DISMISSED, Status.RETIRED, Status.QUARANTINED):
        return Verdict.NEVER, f"it is {item.status}"
    if candidate.dismissed_with:
        return Verdict.NEVER, f"it has the words of {candidate.dismissed_with}, which is dismissed"
    if reason := _out_of_scope(item, occasion, workspace.derived):
        return Verdict.OUT_OF_SCOPE, reason
    if newer := item.superseded_by or candidate.outdated_by:
        return Verdict.HISTORY_ONLY, f"{newer} has replaced it"
    if item.status is Status.CLOSED and item.kind is not Kind.THREAD:
        return Verdict.HISTORY_ONLY, "it is done"
    if item.kind is not Kind.THREAD and any(overrides(s, item, workspace.detector()) for s in occasion.sentences):
        return Verdict.OVERRIDDEN, "the prompt says otherwise"
    if candidate.opposed >= contrast.LIKELY:
        return Verdict.OVERRIDDEN, "the prompt probably says otherwise"
    if item.has_ended(occasion.as_of):
        return Verdict.WEAK_CONTEXT, ENDED
    if candidate.doubted_by:
        return Verdict.WEAK_CONTEXT, f"{candidate.doubted_by} may have changed it"
    if candidate.is_quote:
        said = "it is what the agent found at the time" if item.by_agent else "it was said, but not noted as lasting"
        return Verdict.WEAK_CONTEXT, said
    if item.kind is Kind.THREAD and (item.status is Status.CLOSED or occasion.as_of - item.updated > _DORMANT):
        return Verdict.WEAK_CONTEXT, "the work is finished" if item.status is Status.CLOSED else "the work lies dormant"
    if is_stale(item, occasion.as_of, occasion.group, workspace):
        can_be_checked = item.kind is Kind.FACT or item.detail == "lesson"
        owed = Verdict.VERIFY_FIRST if can_be_checked else Verdict.CONFIRM_FIRST
        return owed, f"no person has mentioned it for {fresh_days(item)} days"
    if item.by_agent:
        return Verdict.WEAK_CONTEXT, "only the agent vouches for it"
    if item.made_by == BY_ITS_WORDING and not item.edited and len(item.sources) == 1:
        return Verdict.WEAK_CONTEXT, "it was said once, and only sounds like a fact"
    is_among_their_own = bool(occasion.group) and item.audience == occasion.group
    if not is_among_their_own and item.rests_on_a_guest(workspace.derived.event):
        return Verdict.WEAK_CONTEXT, "a guest said it"
    if candidate.found_by == "graph" and candidate.fit.words + candidate.fit.meaning < 1:
        return Verdict.WEAK_CONTEXT, "it is only linked to what fits"
    return Verdict.USE, "it fits and holds"


def _out_of_scope(item: Item, occasion: Occasion, derived: Derived) -> str:
    if occasion.group and item.audience != occasion.group:
        return "it was not said in this group"
    if is_for_elsewhere(item, occasion.session, occasion.cwd, derived):
        return f"it holds for another {item.scope}"
    return ""
