"""Takes the best of the judged candidates that fit into the block, and that the session does not have."""

from dataclasses import dataclass

from cortexd.files import Files
from cortexd.model import times
from cortexd.model.items import Item, Kind, Status
from cortexd.settings import Settings
from cortexd.text.digest import short_digest
from cortexd.text.phrases import shorten
from cortexd.turn import policy
from cortexd.turn.authority import ENDED, OFFERED, Occasion, Verdict
from cortexd.turn.candidates import Candidate
from cortexd.turn.contrast import POSSIBLE
from cortexd.turn.search import MESSAGES
from cortexd.views.block import Entry, render_block
from cortexd.views.lines import ELSEWHERE, summary
from cortexd.workspace import Workspace

_MOST_GUIDES = 2
MAY_CHANGE = "the prompt may change this"
SUMMARY_CHARS = 160
_A_WORD_OR_TWO = 12
_ENDS = ("due", "until")


@dataclass(slots=True)
class Judged:
    candidate: Candidate
    verdict: Verdict
    reason: str
    about: str
    is_from_elsewhere: bool
    is_offered: bool = False
    corrects: str = ""

    def is_among(self, given: dict[str, str]) -> bool:
        """Whether the session has it as it now stands."""
        return given.get(self.candidate.item.id) == version_of(self.candidate.item)


def select(judged: list[Judged], silence: str, given: dict[str, str], settings: Settings) -> list[Entry]:
    """`silence` is the reason to offer nothing, if there is one."""
    allowed, limits = [one for one in judged if one.verdict in OFFERED], settings.recall
    entries: list[Entry] = []
    offers = [(one, _entry(one, settings)) for one in allowed]
    known = [entry for one, entry in offers if one.is_among(given)]
    withheld = {one.candidate.item.sources[0] for one in judged if one.verdict is Verdict.OVERRIDDEN}
    for one, entry in offers:
        item, held = one.candidate.item, (other for other in known if _holds(other, entry))
        if silence:
            one.reason = silence
        elif one.is_among(given):
            one.reason = "this session was given it already"
        elif (one.candidate.is_quote or item.kind is Kind.THREAD) and item.sources[0] in withheld:
            one.verdict, one.reason = Verdict.OVERRIDDEN, "the prompt says otherwise"
        elif any(_says_the_same(other, entry) for other in (*entries, *held)):
            one.reason = "another says the same"
        elif len(entries) >= limits.max_items or len(render_block([*entries, entry])) > limits.max_chars:
            one.reason = "there is no room for it"
        else:
            one.is_offered = True
            entries.append(entry)
    return entries


def point_to_guides(
    store: Workspace,
    occasion: Occasion,
    need: policy.Need,
    given: dict[str, str],
    entries: list[Entry],
    settings: Settings,
) -> list[str]:
    """Adds the runbooks and skills that the prompt is about, as far as there is room. Returns their paths."""
    if not need.is_sought or occasion.group:
        return []
    terms, added = [term for sentence in occasion.sentences for term in sentence.terms], list[str]()
    for guide in (guide for guide in Files(store).guides() if guide.path not in given and guide.is_about(terms)):
        entry = Entry(guide.path, guide.kind, Verdict.USE.value, guide.told, {})
        has_room = len(entries) < settings.recall.max_items and len(added) < _MOST_GUIDES
        if has_room and len(render_block([*entries, entry])) <= settings.recall.max_chars:
            entries.append(entry)
            added.append(guide.path)
    return added


def _holds(known: Entry, new: Entry) -> bool:
    """A word or two more may be news to a session that was given the one some time ago."""
    return new.text.rstrip("…") in known.text and all(new.facts[end] in ("", known.facts[end]) for end in _ENDS)


def _says_the_same(known: Entry, new: Entry) -> bool:
    """A thread adds where it stands to the words that opened it, and a fact whose it is."""
    if known.facts["said"] and not new.facts["said"]:
        return False  # the owner's own word counts for more
    if known.kind == MESSAGES and (new.facts.get("summary") or new.facts.get("status") == Status.CLOSED):
        return False
    if known.facts["until"] and not "" < new.facts["until"] <= known.facts["until"]:
        return False  # the new one holds for longer
    if known.kind == new.kind == Kind.FACT and len({known.facts["about"], new.facts["about"]} - {""}) > 1:
        return False
    adds_a_word_or_two = known.text in new.text and len(new.text) - len(known.text) < _A_WORD_OR_TWO
    return adds_a_word_or_two or new.text.rstrip("…") in known.text


def _entry(one: Judged, settings: Settings) -> Entry:
    item, text = one.candidate.item, one.candidate.item.text
    facts = {"date": times.day(item.updated, settings.zone), "who": item.who, "about": one.about}
    facts["corrects"] = one.corrects
    facts["caution"] = ENDED if one.reason == ENDED else _caution(one.candidate)
    facts["said"] = ELSEWHERE * one.is_from_elsewhere
    facts["why"] = item.detail if item.kind is Kind.DECISION and item.detail not in text else ""
    facts["due"] = times.day(item.due, settings.zone) if item.due and not item.until else ""
    facts["until"] = times.day(item.until, settings.zone) if item.until else ""
    facts["status"] = item.status.value if item.kind is Kind.THREAD else ""
    facts["summary"] = shorten(summary(item), SUMMARY_CHARS) if facts["status"] == Status.OPEN else ""
    return Entry(item.id, MESSAGES if one.candidate.is_quote else item.kind.value, one.verdict.value, text, facts)


def _caution(candidate: Candidate) -> str:
    if candidate.doubted_by:
        return "later words may have changed this"
    return MAY_CHANGE if candidate.opposed >= POSSIBLE else ""


def version_of(item: Item) -> str:
    """An item that has changed is worth giving again."""
    return short_digest(item.edited, item.status, item.due)
