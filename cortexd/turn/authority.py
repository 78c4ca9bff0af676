"""How far a memory may be trusted for this prompt. Old memory never overpowers the person's present words."""

from dataclasses import dataclass
from enum import StrEnum

from cortexd.agents.scope import is_for_elsewhere
from cortexd.detect.detector import Detector
from cortexd.model.events import USER, Event
from cortexd.model.items import BY_ITS_WORDING, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import DAY
from cortexd.store.derived import Derived
from cortexd.store.index import SPEAKER, Filter
from cortexd.text.values import values_in
from cortexd.turn import contrast
from cortexd.turn.candidates import Candidate
from cortexd.turn.overriding import overrides
from cortexd.turn.revision import sentences_naming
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
_STALE = {
    "fact": (45, Verdict.VERIFY_FIRST),
    "lesson": (45, Verdict.VERIFY_FIRST),
    "correction": (120, Verdict.CONFIRM_FIRST),
    "preference": (180, Verdict.CONFIRM_FIRST),
}
"""Days without a mention, and what is then owed."""
_DORMANT = 14 * DAY
_READ, _CHARS_READ = 10, 2000
"""Of the latest messages that mention an item."""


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
    if candidate.doubted_by:
        return Verdict.WEAK_CONTEXT, f"{candidate.doubted_by} may have changed it"
    if candidate.is_quote:
        return Verdict.WEAK_CONTEXT, "it was said, but not noted as lasting"
    if item.kind is Kind.THREAD and (item.status is Status.CLOSED or occasion.as_of - item.updated > _DORMANT):
        return Verdict.WEAK_CONTEXT, "the work is finished" if item.status is Status.CLOSED else "the work lies dormant"
    days, owed = _STALE.get(item.detail if item.kind is Kind.RULE else item.kind, (0, Verdict.USE))
    if (
        days
        and item.updated < (since := occasion.as_of - days * DAY)
        and not _was_mentioned(item, since, occasion.group, workspace)
    ):
        return owed, f"no person has mentioned it for {days} days"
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


def _was_mentioned(item: Item, since: int, group: str, workspace: Workspace) -> bool:
    """Whether a person's message since then holds the item's two rarest words, or a fact's subject and its value."""
    index, tokenizer = workspace.index.within(group), workspace.detector().tokenizer
    mentions = [sorted(tokenizer.telling(item.text), key=lambda token: (index.usual_count(token), token))[:2]]
    if item.kind is Kind.FACT and item.subject and (values := values_in(item.text)):
        mentions.append(tokenizer.tokens(" ".join((*item.subject, *values))))
    where = Filter(speaker=SPEAKER + USER, since=since)
    found = (
        (workspace.derived.event(seq), words)
        for words in filter(None, mentions)
        for seq in index.rows("message_words", zip(words), where, _READ)
    )
    first = workspace.derived.event(item.sources[0])
    return any(
        _may_renew(said, first) and _takes_it_as_true(said.text, words, workspace.detector()) for said, words in found
    )


def _may_renew(said: Event, first: Event) -> bool:
    """The owner's word counts anywhere, and another's only for what others said in the same place."""
    is_the_owners = said.owner or (said.owner is None and not said.audience)
    return is_the_owners or (said.audience == first.audience and bool(said.audience or first.is_a_guests))


def _takes_it_as_true(text: str, tokens: list[str], detector: Detector) -> bool:
    """To ask whether something still holds, to doubt it, or to paste a log that names it is no sign that it does."""
    lexicon, naming = detector.lexicon, sentences_naming(set(tokens), text[:_CHARS_READ], detector)
    return any(
        one.line >= 0
        and (not one.does(Act.QUESTION) or one.sort_of(Act.REQUEST) == "ask")
        and lexicon.doubts.isdisjoint(lexicon.words(one.text))
        for one in naming
    )
