"""Answers a host's hook or plugin. Those only pass on what happened; what follows from it is decided here."""

import uuid

from cortexd.agents import presence
from cortexd.agents.places import project_agent
from cortexd.api.backend import Backend
from cortexd.api.intake import Intake
from cortexd.api.requests import Hook
from cortexd.asking import Asker
from cortexd.discipline import Discipline
from cortexd.files import Files
from cortexd.formats.reader import safe_name
from cortexd.formats.session_keys import read_key
from cortexd.model import times
from cortexd.model.events import LOSS_OF_CONTEXT, Batch, Event, EventType
from cortexd.model.hosts import Host

_CATCH_UP_SECONDS = 1.0
_CATCH_UP_IN_A_TURN = 0.15
"""The plugin waits 300 ms in all."""


async def answer(call: Hook, backend: Backend, intake: Intake) -> dict[str, str]:
    pipeline, key, session = backend.pipeline, read_key(call.session), safe_name(call.session)
    is_gateway, told = call.host is Host.OPENCLAW, {"briefing": "", "recall": ""}
    agent = call.agent or (key.agent if is_gateway else project_agent(call.cwd))
    if call.session:
        pipeline.note_contact(call.host)
    if key.is_machine or not pipeline.roster.settings.enabled:
        return told
    if not pipeline.roster.admits(call.cwd, is_project=not is_gateway):
        return told
    if call.event == "stored":
        if pipeline.takes_feed(agent):
            await intake.take_entry(call.entry, call.session, agent)
        else:
            await pipeline.catch_up("", _CATCH_UP_SECONDS)
    elif call.event == "route":
        if pipeline.roster.settings.router.enabled:
            route = await backend.ask(
                agent, lambda asker: Discipline(asker.roster, asker.own()).route(call.prompt, session)
            )
            told["model"] = route.model or ""
    elif call.event == "prompt":
        if is_gateway:
            told["briefing"] = await _pinned(session, agent, safe_name(call.model), backend)
        if call.prompt:
            told["recall"] = await backend.ask(agent, lambda asker: _recall(asker, call, session))
    else:
        await pipeline.catch_up(call.transcript, _CATCH_UP_SECONDS)
        if call.event in LOSS_OF_CONTEXT and await backend.ask(agent, lambda asker: bool(asker.own().folder)):
            event = Event(EventType(call.event), session=session, agent=agent, id=uuid.uuid4().hex, feed="hook")
            event.at = times.now()
            await pipeline.commit(Batch("hook", "", events=[event]))
        if not is_gateway and call.event in ("session_start", "after_compaction"):
            told["briefing"] = await backend.ask(agent, lambda asker: _brief(asker, call.host, session))
    return told


async def _pinned(session: str, agent: str, model: str, backend: Backend) -> str:
    if (text := await backend.ask(agent, lambda asker: Files(asker.own()).pinned(session, model))) is not None:
        return text
    # One made in the middle of a backlog would keep its gaps for the whole session.
    pin = await backend.pipeline.catch_up("", _CATCH_UP_IN_A_TURN) and bool(session)
    return await backend.ask(agent, lambda asker: _brief(asker, Host.OPENCLAW, session, pin=pin, model=model))


def _brief(asker: Asker, host: Host, session: str, *, pin: bool = False, model: str = "") -> str:
    warnings = presence.live_warnings(asker.roster.home)
    return Files(asker.own()).brief_for(host, session, times.now(), warnings, pin=pin, model=model)


def _recall(asker: Asker, call: Hook, session: str) -> str:
    group = asker.audience_of(session)
    # OpenClaw does not keep what a plugin adds to a prompt, so the next turn may need it again.
    recalled = asker.recall(call.prompt, session, call.cwd, group, times.now(), is_kept=call.host is not Host.OPENCLAW)
    notes = Discipline(asker.roster, asker.own()).notes_for(call.prompt, session, group)
    return "\n".join(filter(None, [recalled.text, *notes]))
