"""Forgets an item, a message, a session, what a search finds, or everything.

Words spread: into summaries, stems, findings and the index. Chasing them there would miss some. So the
sentences are cut from the journal, everything derived is made again without them, and the file is rewritten.
"""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from cortexd import disk
from cortexd.keeping import traces
from cortexd.keeping.aged import AgedItems
from cortexd.keeping.corrections import find_item, journal_edit, message_position
from cortexd.keeping.other_events import OtherEvents
from cortexd.keeping.plan import Plan
from cortexd.keeping.upholding import uphold_corrections, uphold_merges
from cortexd.memory.edits import copy_of
from cortexd.memory.memory import Memory
from cortexd.model import times
from cortexd.model.errors import CortexError, StoreError
from cortexd.model.events import GAP, EventType
from cortexd.model.items import BY_ITS_PLACE, MESSAGE, PUT_RIGHT, SHOWN, Item, Kind, Scope, Status
from cortexd.store import location, note_files
from cortexd.store.erasure import joined, without
from cortexd.store.index import Filter
from cortexd.store.tombstones import Tombstone, blanks, name_of, save_tombstones
from cortexd.text.decode import decode
from cortexd.text.values import values_in
from cortexd.workspace import Workspace

_ALL = 1_000_000_000


@dataclass(frozen=True, slots=True)
class Target:
    """Exactly one of the first four is given."""

    id: str = ""
    session: str = ""
    search: str = ""
    everything: bool = False
    exact: bool = False
    """With `search`: its words count only as they are written."""


class Forgetting:
    def __init__(self, workspace: Workspace, target: Target) -> None:
        self._workspace, self._target, self._detector = workspace, target, workspace.detector()
        self._plan = Plan()

    def preview(self) -> Plan:
        self._workspace.update_index()
        with self._workspace.reading():
            return self._make_plan()

    def carry_out(self) -> Plan:
        """The plan is made again, since conversation may have gone on. The caller then renders."""
        workspace, target, now = self._workspace, self._target, times.now()
        with workspace.writing(keep_cache=False):
            workspace.index.catch_up(self._detector.tokenizer)
            plan, erasure = self._make_plan(), workspace.erasure
            if not any((plan.items, plan.cuts, plan.wipes, plan.scrubs, plan.senders, plan.sources, plan.words)):
                return plan
            beside, tombstone = self._made_beside_the_cuts(), self._tombstone(now)
            for seq, data in plan.scrubs.items():
                erasure.set_data(seq, data)
            for seq, (text, spans) in plan.cuts.items():
                erasure.cut(seq, text, spans, now)
            for seq, event in plan.wipes.items():
                erasure.wipe(seq, event.text, now)
            erasure.drop_senders(plan.senders)
            workspace.derived.attempts.drop_checks(plan.sources)
            self._aged.erase(tombstone)
            if target.session or target.everything:
                erasure.drop_session(target.session or None)
            touched = [*plan.cuts, *plan.wipes]
            workspace.frames.drop([*plan.items, *(f"{MESSAGE}{seq}" for seq in touched)], touched)
            workspace.policies.drop(workspace.policies.all() if target.everything else [])
            erasure.bury(plan.items, now)
            noted = [item.id for item in workspace.derived.everything()]
            merged = [old for item in plan.items.values() for old in workspace.derived.aliases_of(item) if old.edited]
            changed = [*noted, *(f"{MESSAGE}{seq}" for seq in touched)]
            workspace.vectors.drop(None if plan.senders else changed)
            memory = workspace.derive_afresh()
            uphold_merges(workspace, memory, merged)
            uphold_corrections(workspace, memory, plan.items.values(), set(noted) - plan.items.keys())
            self._undo_side_effects(beside, memory)
            workspace.mark_erased()
            workspace.journal.set_counter("forgets", workspace.journal.counter("forgets") + 1)
            workspace.graves.mark(tombstone)
            assert workspace.backups is not None
            # Where the home cannot be written there are no backups either.
            with nullcontext() if workspace.backups.all() else suppress(StoreError):
                save_tombstones(workspace.backups, [tombstone])
        self._scrub_replaced_files()
        return plan

    def _tombstone(self, now: int) -> Tombstone:
        """Before anything is changed."""
        plan, target, graves, journal = self._plan, self._target, self._workspace.graves, self._workspace.journal
        passages = dict(plan.cuts)
        passages |= {seq: (event.text, []) for seq, event in plan.wipes.items()}
        names = {"sender": plan.senders, "source": plan.sources, "session": [target.session] * bool(target.session)}
        return Tombstone(
            now,
            passages=[graves.passage(seq, text, spans) for seq, (text, spans) in passages.items()],
            scrubs={
                graves.key(seq): list(blanks(journal.as_stored(seq).data, data, "$.data"))
                for seq, data in plan.scrubs.items()
            },
            names=[name_of(sort, name) for sort, found in names.items() for name in found],
            everything=target.everything,
            items=list(plan.items),
            aged_upto=journal.counter("checkpoint"),
        )

    def _make_plan(self) -> Plan:
        workspace, target = self._workspace, self._target
        plan = Plan(held=set(workspace.derived.attempts.held(everything=True)))
        plan.copies = list(_copies(workspace))
        self._plan, items = plan, workspace.derived.everything()
        self._aged = aged = AgedItems(workspace, plan, target.search)
        if target.everything or target.session:
            self._wipe(workspace.erasure.positions(target.session or None))
            plan.items = {one.id: one for one in items if (one.scope, one.place) == (Scope.SESSION, target.session)}
        elif target.search:
            plan.tests.append(traces.mentions(target.search, self._detector, exact=target.exact))
            self._cut_everywhere(target.search, plan.tests[0])
            plan.items = {item.id: item for item in items if plan.is_about(item.text)}
            plan.senders = list(filter(plan.is_about, workspace.erasure.senders()))
            plan.words = list(aged.words_found())
            plan.words += [(item.id, hint) for item in items for hint in filter(plan.is_about, item.hints.split())]
        elif (seq := message_position(workspace, target.id)) is not None:
            self._wipe([seq])
        else:
            item = find_item(workspace, target.id)
            aliases = workspace.derived.aliases_of(item)
            waits = [other for other in items if other.kind is Kind.WAIT and other.thread == item.id]
            plan.spared = traces.look_alikes(item, [one for one in items if one.status in SHOWN], self._detector)
            for one in (item, *aliases, *waits):
                self._trace(one)
            plan.copies += self._left_behind(item)
        plan.items |= {item.id: item for item in items if self._loses_its_source(item)}
        self._consider_the_heirs()
        plan.items |= {item.id: item for item in (*(aged.twins() if target.id else ()), *aged.reworded_promises())}
        if target.everything:
            plan.tests = [lambda text: True]
        else:
            lasting = (one for one in plan.items.values() if (one.scope, one.place) != (Scope.SESSION, target.session))
            # Its first wording may since have been edited, and still stand in a summary that has aged out.
            worded = {one.text: one for item in lasting for one in (workspace.checkpoint.item(item.id) or item, item)}
            plan.tests += [traces.says(item, self._detector, plan.spared) for item in worded.values()]
        plan.terms = set(self._terms_that_go())
        plan.sources = list(filter(plan.is_about, workspace.derived.attempts.checked_sources()))
        (others := OtherEvents(workspace, plan)).add_to_the_plan()
        self._take_what_is_held()
        others.add_copied_lines()
        plan.items |= {item.id: item for item in items if self._origin(item) in plan.wipes}
        plan.words += aged.summaries()
        noted = {event.text for event in plan.wipes.values() if event.type is EventType.NOTE}
        plan.note_files = note_files.holding(workspace.path, plan.items, lambda s: s in noted or plan.is_about(s))
        return plan

    def _terms_that_go(self) -> Iterator[str]:
        """A session's findings go with it, and its words are too many to take from those of other sessions."""
        plan = self._plan
        texts = [self._target.search, *(item.text for item in plan.items.values())]
        texts += [text[start:end] for text, spans in plan.cuts.values() for start, end in spans]
        texts += [event.text for event in plan.wipes.values() if self._target.id]
        return (term for text in texts for term in self._detector.lexicon.terms(text))

    def _take_what_is_held(self) -> None:
        """With a part of it gone, the rest of a held text might pass the guard. So it all goes, and its replies."""
        plan, attempts, as_stored = self._plan, self._workspace.derived.attempts, self._workspace.journal.as_stored
        held = attempts.held(everything=True)
        for seq, attempt in held.items():
            is_touched = any(seq in part for part in (plan.cuts, plan.wipes, plan.scrubs))
            if not is_touched and not (plan.senders and as_stored(seq).sender in plan.senders):
                continue
            if attempt.held and seq in plan.cuts:
                text, spans = plan.cuts[seq]
                plan.cuts[seq] = text, joined([*spans, *attempt.held])
            elif not attempt.held:
                self._wipe(whole := [seq, *(reply for reply in attempts.replies_to(seq) if reply in held)])
                plan.cuts = {place: cut for place, cut in plan.cuts.items() if place not in whole}
                plan.scrubs.pop(seq, None)

    def _origin(self, item: Item) -> int:
        """The event that gave it its wording. After a merge, that need not be its first source."""
        place = self._workspace.derived.anchor(item.id) if item.edited else None
        return place[0] if place else item.sources[0]

    def _made_beside_the_cuts(self) -> dict[str, Item]:
        near = {seq for cut in self._plan.cuts for seq, _ in self._workspace.journal.around(cut, 1)}
        derived = self._workspace.derived
        items = [item for seq in sorted(near) for item in derived.made_at(seq)]
        successors = {item.superseded_by for item in self._plan.items.values() if item.status is Status.SUPERSEDED}
        items += filter(None, map(derived.item, sorted(self._plan.heirs | successors)))
        return {item.id: item for item in items if item.status in SHOWN}

    def _undo_side_effects(self, before: dict[str, Item], memory: Memory) -> None:
        """What is left of a message can read differently. That must neither make an item nor cost one."""
        after, plan, terms = self._made_beside_the_cuts(), self._plan, self._detector.lexicon.terms
        cut = {
            term for text, spans in plan.cuts.values() for term in set(terms(text)) - set(terms(without(text, spans)))
        }
        for item in (after[new] for new in sorted(after.keys() - (before.keys() - {self._target.id}))):
            replaced = [old.id for old in self._workspace.derived.replaced_by(item)]
            journal_edit(self._workspace, memory, {"action": "dismiss", "item": copy_of(item), "replaced": replaced})
        for item in (before[lost] for lost in sorted(before.keys() - after.keys() - plan.items.keys())):
            is_still_said = item.text.rstrip("…") in self._workspace.derived.event(item.sources[0]).text
            gone = set() if item.id in plan.heirs or is_still_said else cut
            joined = (one for one in memory.notes.resting_on(item.kind, item.sources[0]) if one.text == item.text)
            if any(one.status is Status.OPEN for one in joined):
                continue
            if item.status is Status.OPEN and gone.isdisjoint(terms(item.text)) and not plan.is_about(item.text):
                kept = item._replace(detail=item.detail * gone.isdisjoint(terms(item.detail)))
                journal_edit(self._workspace, memory, {"action": "keep", "item": copy_of(self._aged.scrubbed(kept))})
        self._workspace.derived.save(memory)

    def _wipe(self, positions: list[int]) -> None:
        self._plan.wipes |= {seq: self._workspace.journal.as_stored(seq) for seq in positions}

    def _trace(self, item: Item) -> None:
        derived, journal = self._workspace.derived, self._workspace.journal
        self._plan.items[item.id], spared = item, self._plan.spared
        made_at, sentence = derived.anchor(item.id) or (0, -1)
        around = sorted({seq for source in item.sources for seq, _ in journal.around(source, 1)})
        beside = (one for seq in around for one in derived.made_at(seq) if one.status in SHOWN)
        alike = (
            one
            for one in beside
            if one.kind is item.kind or item.superseded_by == one.id or one.superseded_by == item.id
        )
        near = traces.touches(item, self._detector, [one for one in alike if one.id != item.id], spared)
        for seq in around:
            self._cut(seq, near, sentence if seq == made_at and sentence >= 0 else None)
        self._cut_everywhere(item.text, traces.says(item, self._detector, spared), only_terms=True)

    def _consider_the_heirs(self) -> None:
        """An answer such as "no, 9182" took its words from the item that it replaced, and cannot be derived alone."""
        plan, waiting = self._plan, list(self._plan.items.values())
        while waiting:
            heir = self._workspace.derived.item((item := waiting.pop()).superseded_by)
            if heir is None or heir.made_by not in (BY_ITS_PLACE, PUT_RIGHT) or heir.id in plan.items:
                continue
            is_a_slip = heir.made_by == PUT_RIGHT
            is_kept = heir.status is Status.OPEN and not self._target.session and self._origin(item) not in plan.wipes
            if traces.says(item, self._detector)(heir.text) or ((is_a_slip or heir.kind is Kind.FACT) and not is_kept):
                waiting.append(plan.items.setdefault(heir.id, heir))
            elif is_a_slip or (heir.kind is Kind.FACT and not values_in(heir.text) >= values_in(item.text)):
                plan.heirs.add(heir.id)

    def _left_behind(self, item: Item) -> Iterator[str]:
        """What a person who forgets a secret would not expect to stay."""
        plan, as_stored = self._plan, self._workspace.journal.as_stored
        yield from (f"{one.id}, which has the same words and says something else" for one in plan.spared)
        if (origin := self._origin(item)) in plan.cuts and without(*plan.cuts[origin]).count("\n") > 1:
            yield f"the other lines of its message, which `forget {MESSAGE}{origin}` reaches"
        for value in traces.telling_values(item):
            texts = (
                without(*plan.cuts[n]) if n in plan.cuts else as_stored(n).text for n in self._messages_with(value)
            )
            if any(map(traces.mentions(value, self._detector), texts)):
                yield f"other messages that hold {value}, which `forget --search` reaches"

    def _messages_with(self, words: str, *, only_terms: bool = False) -> set[int]:
        tokenizer, lexicon = self._detector.tokenizer, self._detector.lexicon
        chunks = [chunk for chunk in tokenizer.chunks(words) if not only_terms or lexicon.terms(chunk)]
        groups = [[token] for chunk in chunks[:40] for token in tokenizer.of_chunk(chunk)[:1]]
        indexed = self._workspace.index.rows("message_words", groups, Filter(), _ALL) if groups else []
        return {*indexed, *self._workspace.erasure.holding(words.rstrip("….!?") or words)}

    def _cut_everywhere(self, words: str, test: traces.Test, *, only_terms: bool = False) -> None:
        for seq in self._messages_with(words, only_terms=only_terms):
            self._cut(seq, test)

    def _cut(self, seq: int, test: traces.Test, sentence: int | None = None) -> None:
        event = self._workspace.journal.as_stored(seq)
        if spans := traces.spans_in(event.text, event.role, self._detector, test, sentence):
            self._plan.cuts[seq] = event.text, sorted({*spans, *self._plan.cuts.get(seq, ("", []))[1]})

    def _loses_its_source(self, item: Item) -> bool:
        if (origin := self._origin(item)) not in self._plan.cuts:
            return origin in self._plan.wipes
        (text, spans), terms = self._plan.cuts[origin], self._detector.lexicon.terms
        lost = set(terms(text)).difference(terms(without(text, spans)))
        return len(lost.intersection(own := terms(item.text))) > len(own) / 3

    def _scrub_replaced_files(self) -> None:
        """These are cortexd's copies of the Cortex plugin's files."""
        assert self._workspace.folder is not None
        try:
            for path in (self._workspace.folder / "replaced").glob("*"):
                lines = decode(path.read_bytes()).splitlines()
                disk.replace(path, "\n".join(GAP if self._plan.is_about(line) else line for line in lines).encode())
        except OSError as error:
            raise CortexError(f"forgotten, but the copies in {error.filename} stay: {error.strerror}") from None


def _copies(workspace: Workspace) -> Iterator[str]:
    if workspace.backups and workspace.backups.all():
        yield f"the backups in {workspace.backups.folder}, though restoring one does not bring it back"
    yield from (f"the damaged store in {folder}" for folder in location.set_aside(workspace.folder))
