"""Takes batches from a workspace's backlog, and stores what came of them. Each step is one short transaction."""

import heapq
from collections import defaultdict
from dataclasses import asdict, dataclass
from itertools import takewhile

from cortexd.agents.scope import is_for_elsewhere
from cortexd.detect.detector import Detector
from cortexd.llm.prompt import Prompt, Said, write_prompt
from cortexd.memory.dialogue import Dialogue
from cortexd.model.events import Batch, Event, EventType
from cortexd.model.findings import Finding
from cortexd.model.items import Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.settings import Settings
from cortexd.store.backlog import Stretch
from cortexd.store.index import Filter, Index
from cortexd.text.redact import redact
from cortexd.workspace import Workspace

_SESSIONS_LOOKED_AT = 200
_SKIPPED_AT_ONCE = 20
_EARLIER = 2
_NOTES_PER_KIND = 40
_NOTES_SHOWN = 24
_TOKENS_SOUGHT, _NAMED = 200, 100


@dataclass(frozen=True, slots=True)
class Job:
    stretch: Stretch
    upto: int
    prompt: Prompt
    erasures: int

    def is_outdated(self, workspace: Workspace) -> bool:
        """Whether its prompt may hold what has been erased since. The caller holds a transaction."""
        return workspace.journal.counter("erasures") != self.erasures


@dataclass(slots=True)
class Plan:
    job: Job | None = None
    again_at: int | None = None
    """When there may be one, if no more messages come. None if nothing is waiting."""
    skipped: int = 0


def plan(workspace: Workspace, settings: Settings, detector: Detector, busy: set[str], now: int) -> Plan:
    """The next batch of a session that is not `busy`. A session's batches go one by one, in order."""
    found, llm = Plan(), settings.llm
    with workspace.reading():
        stretches = [s for s in workspace.backlog.pending(_SESSIONS_LOOKED_AT) if s.session not in busy]
    for stretch in stretches:
        while found.skipped < _SKIPPED_AT_ONCE:
            size, quiet_at = max(llm.batch_size >> stretch.failures, 1), stretch.grown_at + llm.quiet_seconds * 1000
            with workspace.reading():
                messages = workspace.journal.next_messages(stretch.session, stretch.done, stretch.stop, size + 1)
                if len(messages) < size and stretch.grown_at <= now < quiet_at:
                    found.again_at = min(found.again_at or int(quiet_at), int(quiet_at))
                    break
                # What a group and the owner said never meets in one call.
                batch = list(takewhile(lambda m: m[1].audience == messages[0][1].audience, messages[:size]))  # noqa: B023
                found.job = _job(workspace, settings, detector, stretch, batch)
            if found.job:
                return found
            done = batch[-1][0] if len(batch) < len(messages) else stretch.stop
            with workspace.bookkeeping():
                workspace.backlog.advance(stretch, done)
            found.skipped += bool(batch)
            if done == stretch.stop:
                break
            stretch = stretch._replace(done=done, failures=0)
        else:
            found.again_at = now
    return found


def store(workspace: Workspace, job: Job, findings: list[Finding], model: str) -> None:
    """Findings, their effects and the backlog's new position commit together."""
    # Dated as the last message read, so that stored state does not depend on when the answer came.
    at, session = job.prompt.messages[-1].event.at, job.stretch.session
    with workspace.writing() as memory:
        if job.is_outdated(workspace):
            return  # the answer may hold what has been forgotten since, so the batch is read again
        kept = [asdict(finding) for finding in findings if not workspace.journal.is_dismissed(finding.seq)]
        if workspace.backlog.advance(job.stretch, job.upto) and kept:
            data = {"model": model, "upto": job.upto, "findings": kept}
            event = Event(EventType.FINDINGS, session=session, id=str(job.upto), at=at, data=data, feed="llm")
            for seq, stored in workspace.journal.append(Batch("llm", ""), [event]):
                memory.apply(seq, stored)


def _job(
    workspace: Workspace, settings: Settings, detector: Detector, stretch: Stretch, batch: list[tuple[int, Event]]
) -> Job | None:
    if not batch:
        return None
    audience, first = batch[0][1].audience, batch[0][0]
    before = [e for e in workspace.journal.last_messages(stretch.session, first, _EARLIER) if e.audience == audience]
    read = [(seq, event, detector.analyse(event.text, event.role).sentences) for seq, event in batch]
    context = [(0, event, detector.analyse(event.text, event.role).sentences) for event in before]
    if not _holds_anything([s for *_, sentences in read for s in sentences], context[-1][2] if context else []):
        return None
    said, earlier = ([Said(seq, e, _prose(sentences)) for seq, e, sentences in part] for part in (read, context))
    tokens = detector.tokenizer.telling(" ".join(one.prose for one in said))
    notes = _notes(workspace, batch[-1][1], {seq for seq, _ in batch}, tokens)
    prompt = write_prompt(settings.llm, settings.zone, said, earlier, notes, min(stretch.failures, 3))
    return Job(stretch, prompt.messages[-1].seq, prompt, workspace.journal.counter("erasures"))


def _holds_anything(sentences: list[Sentence], before: list[Sentence]) -> bool:
    """Greetings, thanks and code do not. A bare "yes" does, if it answers something."""
    if any(s.does(Act.CLOSE, Act.DROP, Act.REOPEN, Act.ARRIVE) for s in sentences):
        return True
    if any(len(s.terms) > 2 * s.does(Act.CHATTER, Act.THANKS) for s in sentences):
        return True
    was_asked = any(s.terms and (s.does(Act.PROPOSE) or s.text.endswith("?")) for s in before)
    return was_asked and any(s.does(Act.ACCEPT, Act.PICK, Act.REJECT) for s in sentences)


def _prose(sentences: list[Sentence]) -> str:
    parts, line = [], None
    for sentence in sentences:
        starts_entry = sentence.line != line and sentence.label.strip("-")
        parts.append(f"{sentence.label}) {sentence.text}" if starts_entry else sentence.text)
        line = sentence.line
    # Stored text is redacted already, but the patterns may have learnt more since.
    return redact(" ".join(parts))


def _notes(workspace: Workspace, said: Event, batch: set[int], tokens: set[str]) -> list[Item]:
    """What the patterns made of this batch, then what it may change: the session's items, and those of its words.

    The model can replace only what it is shown, and a change often shares no word with it. So the latest fill up.
    """
    derived, last, session, audience = workspace.derived, max(batch), said.session, said.audience
    recent = Dialogue.from_json(derived.dialogue(session) or {}).recent
    threads = list(filter(None, map(derived.item, recent)))
    linked = filter(None, (derived.item(link) for thread in threads[:3] for link in thread.links[-8:]))
    latest = (item for kind in Kind for item in derived.active(kind, Status.OPEN, 0, _NOTES_PER_KIND))
    named = named_by(workspace.index.within(audience), tokens)
    fit = {item.id: score for item, score in named}
    ranked = []
    for item in {item.id: item for item in (*threads, *linked, *latest, *(item for item, _ in named))}.values():
        is_of_batch, is_near = not batch.isdisjoint(item.sources), item.id in recent or item.thread in recent[:1]
        is_standing = item.status is Status.OPEN or (is_of_batch and item.status is Status.CLOSED)
        is_here = is_of_batch or not is_for_elsewhere(item, session, said.cwd, derived)
        if is_standing and is_here and item.audience == audience and item.sources[0] <= last:
            ranked.append((10 * is_of_batch + is_near + fit.get(item.id, 0), item.updated, item))
    return [item for *_, item in sorted(ranked, key=lambda entry: entry[:2], reverse=True)[:_NOTES_SHOWN]]


def named_by(index: Index, tokens: set[str]) -> list[tuple[Item, float]]:
    """The items of any age that hold the tokens, in their words or their hints. A token of many items says less."""
    scores: dict[int, float] = defaultdict(float)
    for token in sorted(tokens, key=lambda token: (-len(token), token))[:_TOKENS_SOUGHT]:
        rows = index.rows("item_words", [[token]], Filter(), _NOTES_PER_KIND)
        for row in rows:
            scores[row] += len(rows) ** -0.5
    best = heapq.nlargest(_NAMED, scores, key=lambda row: (scores[row], row))
    return [(item, scores[row]) for row, item in index.items(best).items()]
