"""The library: one agent's memory. The command line is a thin face over it."""

import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from cortexd import disk
from cortexd.agents import presence
from cortexd.agents.roster import Roster
from cortexd.asking import Asker
from cortexd.discipline import Discipline
from cortexd.files import Files
from cortexd.formats.framing import Record
from cortexd.formats.reader import Reader
from cortexd.formats.session_keys import read_key
from cortexd.keeping import sharing, why
from cortexd.keeping.corrections import Corrections
from cortexd.keeping.export import render_export
from cortexd.keeping.forgetting import Forgetting, Target
from cortexd.keeping.upkeep import keep_up
from cortexd.learning import account
from cortexd.learning.learner import Learner
from cortexd.listing import Listing
from cortexd.model import times
from cortexd.model.errors import CortexError, NoMemoryError
from cortexd.model.events import USER, Batch, Event, EventType, Tally
from cortexd.model.frames import Labeller
from cortexd.model.hosts import Host
from cortexd.model.items import Item, Kind, Scope
from cortexd.notebook.keeper import Notebook, keep_up_notebooks
from cortexd.settings import Settings, load_settings
from cortexd.text.clean import clean_text
from cortexd.text.timestamps import read_moment
from cortexd.turn import tools
from cortexd.turn.guard import Verdict
from cortexd.turn.recall import Recall
from cortexd.turn.router import Route
from cortexd.turn.search import Hit
from cortexd.views import documents
from cortexd.workspace import Workspace

_BATCH_RECORDS = 1000


class Cortex:
    """The memory in a workspace. It can be used beside a running daemon, by one thread at a time.

    `config` is a settings file; without one, settings are found as for the command line. An `as_of` is
    the moment from which ages are counted, by default now. Every method may raise CortexError.
    """

    def __init__(
        self, workspace: str | os.PathLike[str], *, config: str | os.PathLike[str] | Settings | None = None
    ) -> None:
        settings = config if isinstance(config, Settings) else load_settings(Path(config) if config else None)
        path = disk.absolute(workspace)
        self._join(Asker(Roster(disk.home(), settings, path), path), USER)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._roster.close()

    def ingest(self, records: Iterable[Mapping[str, Any]]) -> Tally:
        """Store records of any supported format, then update the files.

        A bad record is counted and named in the result, and does not stop the others. One that names
        another agent goes to that agent's memory.
        """
        tally, reading = Tally(), uuid.uuid4().hex
        numbered = enumerate([records] if isinstance(records, Mapping) else records, 1)
        while chunk := list(islice(numbered, _BATCH_RECORDS)):
            batch, now = Batch("library", reading, rereadable=False), times.now()
            for number, record in chunk:
                self._reader.read(Record(number, record), f"record {number}", batch, now)
            tally.add(self._roster.commit(batch))
        self._keep_up(self._path)
        return tally

    def brief(
        self, *, as_of: datetime | str | None = None, host: str = "", session: str = "", compact: bool = False
    ) -> str:
        """BOOTSTRAP.md's text, BRIEFING.md's if `compact`, or what a `host` gets for a `session`. Writes no file."""
        if compact and (host or session):
            raise CortexError("the compact briefing is the same for every host and session")
        if (host or session) and host not in list(Host):
            raise CortexError(f"the host must be one of {', '.join(Host)}")
        files, moment, warnings = (
            Files(self._workspace()),
            self._moment(as_of),
            presence.live_warnings(self._roster.home),
        )
        if compact:
            template, reworded = files.compact(files.state(moment))
            return reworded or template
        if not host:
            return documents.render_bootstrap(files.state(moment, warnings), self._settings)
        if host == Host.OPENCLAW and read_key(session).is_machine:
            return ""
        pinned = files.pinned(session) if host == Host.OPENCLAW else None
        return files.brief_for(Host(host), session, moment, warnings) if pinned is None else pinned

    def threads(
        self, *, history: bool = False, as_of: datetime | str | None = None, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """Open threads and those closed of late, shaped as in threads.json; with `history`, all there were."""
        return self._listing.threads(history, as_of, limit)

    def decisions(self, *, history: bool = False) -> list[dict[str, Any]]:
        """Decisions in force, oldest first and shaped as in decisions.json; with `history`, replaced ones too."""
        return self._listing.decisions(history)

    def commitments(self, *, history: bool = False, as_of: datetime | str | None = None) -> list[dict[str, Any]]:
        """Open and overdue commitments, oldest first, as in commitments.json; with `history`, kept ones too."""
        return self._listing.commitments(history, as_of)

    def rules(self, *, history: bool = False) -> list[dict[str, Any]]:
        """Rules in force, oldest first and shaped as in rules.json; with `history`, replaced ones too."""
        return self._listing.rules(history)

    def facts(self, *, history: bool = False) -> list[dict[str, Any]]:
        """Facts that hold, oldest first; with `history`, replaced ones too."""
        return self._listing.facts(history)

    def search(
        self,
        query: str,
        *,
        kinds: Sequence[str] | None = None,
        speaker: str = "",
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        limit: int = 10,
    ) -> list[Hit]:
        """Items and messages, best first. `kinds` may hold "message" and the kinds of item."""
        return self._asker.search(
            query, [kinds] if isinstance(kinds, str) else kinds or (), speaker, since, until, limit
        )

    def recall(
        self, prompt: str, *, session: str = "", cwd: str = "", group: str = "", as_of: datetime | str | None = None
    ) -> Recall:
        """What bears on a prompt. Its `text` is "" if nothing does. Keeps a proof, unless the store is busy."""
        group = group or self._asker.audience_of(session)
        return self._asker.recall(prompt, session, cwd and str(disk.absolute(cwd)), group, self._moment(as_of))

    def why(self, id: str) -> dict[str, Any]:
        """An item's or a message's sources, history and links; or a recall's proof."""
        return why.explain(self._store_of(id), id, self._settings, self._role)

    def feedback(self, id: str, verdict: str) -> dict[str, Any]:
        """Rate a recall, or the "last" one, as helpful, noise, harmful or missed. Learning that is due follows."""
        self._require_memory()
        learner = Learner(self._workspace())
        found = learner.feedback(id, verdict, Labeller.PERSON if self._role == USER else Labeller.AGENT)
        learner.tend(times.now())
        return found

    def policy(self, action: str = "status") -> dict[str, Any]:
        """How the recall policy stands. Or train, report, promote or rollback, which return the policy concerned."""
        learner = Learner(store := self._workspace())
        steps = {"train": learner.train, "report": learner.report, "promote": learner.promote}
        steps["rollback"] = learner.roll_back
        if action not in ("status", *steps):
            raise CortexError(f"the action must be one of status, {', '.join(steps)}")
        concerned = steps[action](times.now()) if action in steps else None
        with store.reading():
            return account.entry(concerned, store) if concerned else account.status(store)

    def guard(self, text: str, *, source: str = "") -> Verdict:
        """Check for prompt injection, and record an attempt. Text from a `source` is checked more strictly."""
        return self._discipline().guard(text, source)

    def guard_report(self, *, as_of: datetime | str | None = None) -> dict[str, Any]:
        """The attempts of the last seven days, and all that is in quarantine."""
        return self._discipline().guard_report(self._moment(as_of))

    def route(self, text: str, *, session: str = "") -> Route:
        """A prompt's intent and tier. A short follow-up keeps those of the session's last request."""
        return self._discipline().route(text, session)

    def route_report(self, prices: Mapping[str, float] | None = None) -> dict[str, Any]:
        """The tier shares of all stored prompts; with each tier's price for a million tokens, their cost too."""
        return self._discipline().route_report(prices or {})

    def check_tool(self, name: str) -> dict[str, Any]:
        """Whether `tool_rules.deny` lets a call through, and the reason if not."""
        reason = tools.denial(name, self._settings.tool_rules.deny)
        return {"allowed": not reason, "reason": reason or None}

    def compress(self, text: str) -> str:
        """A tool's result, cut to `tool_rules.max_tool_result_chars`. JSON stays JSON."""
        return tools.compress(text, self._settings.tool_rules.max_tool_result_chars)

    def review(self, *, as_of: datetime | str | None = None) -> dict[str, Any]:
        """The latest runs that used tools, newest first, and the tools that keep failing."""
        return self._discipline().review(self._moment(as_of))

    def remember(
        self,
        text: str,
        *,
        kind: str = "fact",
        subject: str = "",
        tags: Sequence[str] = (),
        session: str = "",
        project: str = "",
        shared: bool = False,
    ) -> dict[str, Any]:
        """Keep an item with a person's authority. This and the other corrections return the item."""
        scopes = {Scope.SESSION: session, Scope.PROJECT: project and str(disk.absolute(project)), Scope.GLOBAL: shared}
        scope, *others = [scope for scope, place in scopes.items() if place] or [Scope.AGENT]
        if others:
            raise CortexError("an item has one scope: a session, a project, or global")
        if scope in (Scope.SESSION, Scope.PROJECT) and kind != Kind.FACT:
            raise CortexError("only a fact can be limited to a session or a project")
        store = self._roster.workspace(self._roster.shared if shared else self._path)
        if not shared:
            store.read_notes()  # first, so that their items keep the ids that they were shown with
        place = "" if shared else str(scopes.get(scope, ""))
        return self._correct(store, lambda change: change.remember(text, kind, subject, tags, scope, place))

    def edit(
        self,
        id: str,
        text: str | None = None,
        *,
        detail: str | None = None,
        priority: str | None = None,
        due: str | None = None,
        tags: Sequence[str] | None = None,
        shared: bool = False,
    ) -> dict[str, Any]:
        """Change the given fields. With `shared` the item then moves to the shared store, under a new id."""
        given = {"text": text, "detail": detail, "priority": priority, "due": due, "tags": tags}
        store, changes = self._store_of(id), {name: value for name, value in given.items() if value is not None}
        if moves := shared and store.path != self._roster.shared:
            sharing.require_in_force(store, id)
        item = self._correct(store, lambda change: change.edit(id, changes))
        if not moves:
            return item
        moved = self._correct(self._roster.workspace(self._roster.shared), lambda change: sharing.copy(item, change))
        if rest := sharing.carried_over(item, moved):
            moved = self.edit(moved["id"], **rest)
        self._correct(self._store_of(id), lambda change: change.hand_over(id, moved["id"]))
        return moved

    def close(self, id: str) -> dict[str, Any]:
        """Mark a thread, a commitment or a wait as done."""
        return self._correct(self._store_of(id), lambda change: change.close(id))

    def reopen(self, id: str) -> dict[str, Any]:
        return self._correct(self._store_of(id), lambda change: change.reopen(id))

    def merge(self, id: str, into: str) -> dict[str, Any]:
        """Make two items one. `id` stays as an alias of `into`."""
        other, store = self._store_of(into).path, self._store_of(id)  # a store in memory lasts only until the next
        if store.path != other:
            raise CortexError("a global item can only be merged with another global one")
        return self._correct(store, lambda change: change.merge(id, into))

    def dismiss(self, id: str) -> dict[str, Any]:
        """Hide a false detection, and bring back what it had replaced. Or keep recall from quoting a message."""
        return self._correct(self._store_of(id), lambda change: change.dismiss(id))

    def reinstate(self, id: str) -> dict[str, Any]:
        """Undo a dismissal or a replacement, or take a message out of quarantine."""
        return self._correct(self._store_of(id), lambda change: change.reinstate(id))

    def forget(
        self,
        id: str = "",
        *,
        session: str = "",
        search: str = "",
        everything: bool = False,
        dry_run: bool = False,
        exact: bool = False,
    ) -> dict[str, Any]:
        """Erase one of these for good, without asking. It takes as long as `rebuild`. Returns what went."""
        if sum(map(bool, (id, session, search.strip(), everything))) != 1:
            raise CortexError("give one of id, session, search and everything")
        if exact and not search:
            raise CortexError("exact goes with search")
        store = self._lasting(self._store_of(id, follow=False))
        if store.folder is None:
            raise NoMemoryError(store.path)
        path, wanted = store.path, Target(id, session, clean_text(search), everything, exact)
        origins, unread = sharing.origins(self._roster, self._path, id) if path == self._roster.shared else ([], [])
        result: dict[str, list[Any]] = {"items": [], "passages": [], "out_of_reach": []}
        # The global item goes last, so that a forget that was cut short can be given again.
        for place, target in (*origins, (path, wanted)):
            forgetting = Forgetting(self._roster.workspace(place), target)
            for name, found in (forgetting.preview() if dry_run else forgetting.carry_out()).to_json().items():
                result[name] += [entry for entry in found if name != "out_of_reach" or entry not in result[name]]
            if not dry_run:
                self._keep_up(place)
        for shared in self._asker.stores()[1:]:
            ids = sharing.global_copies(shared, wanted, [item["text"] for item in result["items"]])
            unread += [f"the global item {name}, which goes by its id" for name in ids if name != id]
        return result | {"out_of_reach": result["out_of_reach"] + unread}

    def export(self) -> list[Path]:
        """Write the three export files. One of your own at such a path is left alone, and is an error."""
        store = self._roster.workspace(self._path)
        store.read_notes()
        if obstacles := Files(store).write(lambda: render_export(store, self._settings)):
            raise CortexError("; ".join(obstacles))
        return [store.path / name for name in documents.EXPORTS]

    def refresh_notebook(self, *, as_of: datetime | str | None = None) -> dict[str, list[str]]:
        """Bring the working memory, the daily log and MEMORY.md up to date, even with the notebook turned off."""
        report = Notebook(self._roster, self._path).refresh(self._moment(as_of))
        self._roster.changed[self._path] = None
        self._roster.render(self._moment(as_of), presence.live_warnings(self._roster.home))
        return asdict(report)

    def promote(self, ids: Sequence[str] = (), *, undo: bool = False) -> dict[str, list[Any]]:
        """Put items into MEMORY.md, or take them out. Without ids it changes nothing, and tells the candidates."""
        return Notebook(self._roster, self._path).promote([ids] if isinstance(ids, str) else list(ids), undo=undo)

    def archive_logs(self, *, as_of: datetime | str | None = None, dry_run: bool = False) -> list[dict[str, str]]:
        """Move old daily logs into memory/archive/. Returns each one's `from` and `to`."""
        moved = Notebook(self._roster, self._path).decay(self._moment(as_of), dry_run=dry_run)
        return [{"from": old, "to": new} for old, new in moved.items()]

    def snapshot(self) -> str:
        """Take a hot snapshot of the latest session, update the files, and return its text."""
        if not self._settings.pre_compaction.enabled:
            raise CortexError("snapshots are turned off by pre_compaction.enabled")
        self._require_memory()
        now = times.now()
        request = Event(EventType.SNAPSHOT, at=now, id=uuid.uuid4().hex, feed="command")
        self._roster.commit(Batch("command", "", events=[request]))
        self._render()
        if not (state := Files(self._workspace()).state(now)).snapshot:
            raise CortexError("there is no conversation to take a snapshot of")
        return documents.render_snapshot(state)

    def rebuild(self) -> int:
        """Derive all items again from the journal with today's patterns. Returns the number of messages."""
        self._require_memory()
        messages = self._workspace().rebuild()
        self._roster.changed[self._path] = None
        self._render()
        return messages

    def _join(self, asker: Asker, role: str) -> None:
        self._asker, self._roster, self._path, self._role = asker, asker.roster, asker.path, role
        self._settings = self._roster.settings
        self._reader, self._listing = Reader(self._settings.zone, "library"), Listing(self._roster, self._path)

    def _workspace(self) -> Workspace:
        return self._asker.own()

    def _discipline(self) -> Discipline:
        return Discipline(self._roster, self._workspace())

    def _store_of(self, id: str, *, follow: bool = True) -> Workspace:
        """Global items have ids of their own, and are in the shared store. Without `follow`, their old ids will do."""
        own = self._workspace()
        with own.reading():
            item = own.derived.item(id)
        is_global = item.scope is Scope.GLOBAL if item else id.startswith("g")
        if item and is_global and not follow:
            return own
        if item and is_global:
            raise CortexError(f"{id} has been made global, and is now {item.superseded_by}")
        return self._roster.workspace(self._roster.shared, create=False) if is_global else own

    def _correct(self, store: Workspace, correction: Callable[[Corrections], Item]) -> dict[str, Any]:
        item = correction(Corrections(store := self._lasting(store), self._settings, self._role))
        if store.folder and store.path != self._roster.shared:
            self._roster.changed[store.path] = None
            self._render()
        return documents.item_json(item, self._settings.zone)

    def _lasting(self, store: Workspace) -> Workspace:
        """Looking at notes makes no store, but a correction needs one."""
        with store.reading():
            if store.folder or not store.journal.head():
                return store
        self._roster.workspace(store.path)
        return self._workspace()

    def _keep_up(self, path: Path) -> None:
        while keep_up(self._roster, path):
            pass
        self._render()

    def _require_memory(self) -> None:
        if self._workspace().folder is None:
            raise NoMemoryError(self._path)

    def _render(self) -> None:
        changed, now = list(self._roster.changed), times.now()
        self._roster.render(now, presence.live_warnings(self._roster.home))
        keep_up_notebooks(self._roster, changed, now)

    def _moment(self, as_of: datetime | str | None) -> int:
        return read_moment(as_of, self._settings.zone)


def face_of(asker: Asker, role: str = USER) -> Cortex:
    """Internal: a Cortex over stores that the caller keeps open. `role` says whose corrections it takes."""
    cortex = Cortex.__new__(Cortex)
    cortex._join(asker, role)
    return cortex
