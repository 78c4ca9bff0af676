"""Looks for what is wrong, and names the fix."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cortexd.agents import presence
from cortexd.agents.roster import Roster
from cortexd.agents.status import read_status
from cortexd.agents.usage import add_usage
from cortexd.asking import Asker
from cortexd.hosts import chain, openclaw
from cortexd.hosts.plan import installed_hosts
from cortexd.learning import account
from cortexd.model import times
from cortexd.model.errors import DamagedError, StoreError
from cortexd.model.hosts import Host
from cortexd.model.items import MESSAGE
from cortexd.notebook import audit
from cortexd.store import copies, location
from cortexd.store.backups import NO_BACKUP, Backups
from cortexd.turn.guard import WEEK
from cortexd.workspace import Workspace

_MANY_ATTEMPTS = 5
_SOURCE_FIXES = {"down": "see `cortexd status` and the daemon's log", "paused": "free the disk, or mend the file modes"}


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    priority: str
    """P0 (memory is not being kept), P1 (a part has failed) or P2 (worth a look)."""
    problem: str
    fix: str


class Checkup:
    def __init__(self, roster: Roster, as_of: int) -> None:
        self._roster, self._settings, self._as_of = roster, roster.settings, as_of
        self.findings: list[Finding] = []
        self.passed: list[str] = []

    @property
    def is_ok(self) -> bool:
        return all(finding.priority == "P2" for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.is_ok, "findings": list(map(asdict, self.findings)), "passed": self.passed}

    def examine(self, *, call_model: bool) -> None:
        try:
            self._store_and_daemon()
            self._workspace()
        except DamagedError as error:
            self._find("store", "P0", error.finding, "`cortexd backup restore` sets it aside and recovers memory")
        except StoreError as error:
            self._find("store", "P0", str(error), "mend that; `cortexd backup list` shows what can be restored")
        self._hosts()
        router = self._settings.router
        if router.enabled and not any(router.models.model_dump().values()):
            self._find("router", "P2", "router.enabled is true, but no tier has a model", "set router.models")
        known = set(self._roster.known().values())
        for name in self._settings.llm.exclude_agents:
            if self._roster.place(name) not in known:
                problem = f"llm.exclude_agents names {name!r}, but there is no such agent yet"
                self._find("llm", "P2", problem, "compare it with the names in `cortexd status`")
        if call_model:
            asyncio.run(self._model())

    def _store_and_daemon(self) -> None:
        status = read_status(self._roster, self._roster.default)
        if status["store"]:
            copies.check(Path(status["store"], location.DATABASE))
            self.passed.append(f"the store in {status['store']} is sound")
            for folder in location.set_aside(Path(status["store"])):
                problem = f"a damaged store was set aside in {folder}"
                self._find("store", "P2", problem, "check the disk, and delete that folder once nothing is missing")
        if backups := Backups(self._roster.home, self._roster.default).all():
            self.passed.append(f"the newest backup is of {backups[0].day}")
        for warning in filter(lambda warning: NO_BACKUP in warning, status["warnings"]):
            self._find("backup", "P1", warning, "make room under the home, or mend its file modes")
        if notice := presence.other_release(self._roster.home):
            self._find("daemon", "P1", notice.removesuffix("; restart it"), "restart it")
        if status["daemon"]["running"]:
            self.passed.append("the daemon is running")
        else:
            self._find("daemon", "P2", "the daemon is not running", "start its service, or `cortexd run`")
        for source in status["sources"]:
            if fix := _SOURCE_FIXES.get(source["state"]):
                self._find("source", "P1", f"{source['name']} is {source['state']}: {source['last_error']}", fix)
            elif source["kind"] == "openclaw" and source["note"]:
                self._find("source", "P2", f"{source['name']}: {source['note']}", "upgrade cortexd")
        if (llm := status["llm"])["state"] == "down":
            fix = "`cortexd doctor --llm` says more; once that passes, SIGHUP has the daemon try at once"
            self._find("llm", "P2", f"the daemon's last call to the LLM failed: {llm['last_error']}", fix)
        elif llm["state"] == "over_budget":
            self._find("llm", "P2", llm["last_error"], "raise llm.daily_calls or llm.batch_size")
        if (embeddings := status["embeddings"])["state"] == "down":
            problem = f"keywords serve alone, since the embeddings model is down: {embeddings['last_error']}"
            self._find("embeddings", "P2", problem, "check embeddings.model and its endpoint, and send SIGHUP")

    def _workspace(self) -> None:
        roster, now, is_kept = self._roster, self._as_of, self._settings.notebook.enabled
        workspace, gateway = Asker(roster, roster.default).own(), installed_hosts(roster.home).get(Host.OPENCLAW)
        checks: dict[str, list[tuple[str, str, str]]] = {
            "guard": list(_attempts(workspace, now)),
            "policy": _policy(workspace),
            "retention": list(_dated_ahead(workspace, now)) if self._settings.retention.days else [],
            "commitments": list(audit.overdue(workspace, now)),
            "notebook": list(audit.notebook(roster, workspace, now)) if is_kept else [],
            "files": list(audit.oversized(workspace.path, *openclaw.file_limits(gateway)))
            if gateway or is_kept
            else [],
        }
        self.findings += [Finding(check, *fault) for check, faults in checks.items() for fault in faults]
        self.passed += ["the notebook is up to date"] * (is_kept and not checks["notebook"])

    def _hosts(self) -> None:
        for host, folder in installed_hosts(self._roster.home).items():
            for link in chain.check(host, folder, self._roster.home, self._settings):
                if link.fix:
                    self._find(host, link.priority, link.says, link.fix)
                else:
                    self.passed.append(link.says)

    async def _model(self) -> None:
        from cortexd.llm.answer import read_answer
        from cortexd.llm.chat import Chat
        from cortexd.llm.failure import CallError
        from cortexd.llm.prompt import truncation_warning, write_probe

        llm, zone = self._settings.llm, self._settings.zone

        async def meter(calls: int, read: int, written: int) -> None:
            """Asked for by hand, so it is counted but not held to the budget."""
            today = times.today(zone)
            add_usage(self._roster.home, today, None, calls=calls, prompt_tokens=read, completion_tokens=written)

        if not llm.enabled:
            self._find("llm", "P2", "the daemon calls no model, since llm.enabled is false", "set it to true")
        chat, prompt, started = Chat(llm, meter), write_probe(llm, zone), time.monotonic()
        try:
            answer = await chat.ask(prompt)
        except CallError as error:
            self._find("llm", "P1", f"the call to {llm.model} failed: {error}", error.fix or "see the server's log")
            return
        finally:
            await chat.transport.close()
        taken = round((time.monotonic() - started) * 1000)
        self.passed.append(f"{llm.model} answered in {taken:,} ms, with {chat.dialect}")
        if taken > llm.timeout_ms / 2:
            self._find("llm", "P2", "a real batch is longer, and may time out", f"set llm.timeout_ms to {taken * 5}")
        if warning := truncation_warning(prompt, answer.prompt_tokens):
            self._find("llm", "P2", warning, "widen the server's window; for Ollama, set OLLAMA_CONTEXT_LENGTH")
        findings, _ = read_answer(answer.value, prompt, self._roster.detector().lexicon, zone)
        if not any(finding.sort == "decision" for finding in findings):
            self._find("llm", "P2", "the model missed or misquoted a plain decision", "try a larger model")

    def _find(self, check: str, priority: str, problem: str, fix: str) -> None:
        self.findings.append(Finding(check, priority, problem, fix))


def examine_apart(model: Roster, path: Path) -> dict[str, Any]:
    """With connections of its own, beside a roster that another thread is using."""
    with Roster(model.home, model.settings, path, model.detector()) as roster:
        (checkup := Checkup(roster, times.now())).examine(call_model=False)
    return checkup.to_json()


def _attempts(workspace: Workspace, now: int) -> Iterator[tuple[str, str, str]]:
    with workspace.reading():
        count = len(workspace.derived.attempts.between(now - WEEK, now))
    if count >= _MANY_ATTEMPTS:
        yield "P2", f"the guard has flagged {count:,} attempts in 7 days", "see where from: `cortexd guard --report`"


def _dated_ahead(workspace: Workspace, now: int) -> Iterator[tuple[str, str, str]]:
    """Only a person can tell whether the clock was ahead then, or is behind now."""
    with workspace.reading():
        ahead = workspace.journal.dated(now + times.DAY, 2**62, 1)
    for seq in ahead:
        problem = f"{MESSAGE}{seq} is dated in the future, and until then retention erases nothing that came after it"
        yield "P2", problem, f"check the clock; if that is right, `cortexd forget {MESSAGE}{seq}`"


def _policy(workspace: Workspace) -> list[tuple[str, str, str]]:
    with workspace.reading():
        names = account.damaged(workspace)
    problem = "the snapshot of the recall policy {} is missing or damaged, so what was before it serves"
    return [("P2", problem.format(name), "`cortexd policy rollback` sets it aside") for name in names]
