"""Where memories of different scopes meet: a session's fact and a lasting one, an agent's item and a global one."""

from itertools import permutations

from cortexd.memory.statements import is_at_odds
from cortexd.model.items import Item, Kind, Scope
from cortexd.text.lexicon import Lexicon
from cortexd.text.variation import variation
from cortexd.turn.authority import OFFERED, STALE, Verdict
from cortexd.turn.selection import Judged
from cortexd.workspace import Workspace


def weigh_across_scopes(judged: list[Judged], store: Workspace) -> None:
    """`store` is the agent's own. The caller holds a transaction."""
    lexicon = store.detector().lexicon
    for narrow, wide in permutations((one for one in judged if not one.candidate.is_quote), 2):
        item, other = narrow.candidate.item, wide.candidate.item
        if narrow.verdict not in OFFERED or wide.verdict not in OFFERED:
            continue
        if not _is_narrower(item, other, store):
            continue
        if not _disagree(lexicon, item, other):
            if wide.verdict in STALE and narrow.verdict is Verdict.USE and _say_the_same(lexicon, item, other):
                wide.verdict, wide.reason = Verdict.USE, f"a person has said it again, as {item.id}"
        elif item.scope is Scope.SESSION:
            if _worded_at(item) >= _worded_at(other):
                wide.verdict, wide.reason = Verdict.OUT_OF_SCOPE, f"{item.id} holds for this session instead"
        elif _worded_at(item) > _worded_at(other):
            wide.verdict, wide.reason = Verdict.HISTORY_ONLY, f"{item.id} has replaced it here"
        elif item.kind is Kind.FACT:
            # A later global item may not be meant for this agent.
            narrow.verdict, narrow.reason = Verdict.WEAK_CONTEXT, f"{other.id} may have changed it"
            narrow.candidate.doubted_by = other.id


def _is_narrower(item: Item, other: Item, store: Workspace) -> bool:
    """And is the owner's word."""
    if item.scope is other.scope or not (item.scope is Scope.SESSION or other.scope is Scope.GLOBAL):
        return False
    return not (item.by_agent or item.audience or item.rests_on_a_guest(store.derived.event))


def _say_the_same(lexicon: Lexicon, one: Item, other: Item) -> bool:
    varied = variation(lexicon, other.text, one.text)
    return not (varied.words_lost or varied.words_gained or varied.is_denial or varied.says_more)


def _disagree(lexicon: Lexicon, one: Item, other: Item) -> bool:
    old, new = sorted((item._replace(scope=Scope.AGENT, place="") for item in (one, other)), key=_worded_at)
    return old.kind is new.kind and is_at_odds(lexicon, old, new)


def _worded_at(item: Item) -> int:
    """When it was last said or reworded. An edit of another field moves `updated` too."""
    return item.updated if "text" in item.pinned or item.sources[1:] else item.created
