"""Commands that only look: brief, threads, decisions, commitments, rules, facts, explain."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from cortexd.cli.options import (
    Agent,
    AsOf,
    Config,
    Json,
    Workspace,
    open_cortex,
    open_listing,
    open_roster,
    print_json,
    print_text,
)
from cortexd.formats.session_keys import read_key
from cortexd.model.events import ASSISTANT, USER
from cortexd.model.hosts import Host
from cortexd.model.signals import Signal
from cortexd.views.escape import terminal

History = Annotated[bool, typer.Option("--all", help="Include the whole history.")]
_THREADS_SHOWN = 200


def brief(
    host: Annotated[Host | None, typer.Option("--for", help="Exactly as this host gets it.")] = None,
    session: Annotated[str, typer.Option(help="With --for: in this session, or for this OpenClaw session key.")] = "",
    compact: Annotated[bool, typer.Option("--compact", help="BRIEFING.md: under 2,000 characters.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Print the briefing."""
    from cortexd.agents.places import project_agent

    if is_of_the_project := host not in (None, Host.OPENCLAW) and not workspace and not agent:
        with open_roster(None, project_agent(str(Path.cwd())), config) as roster:
            workspace = roster.default
    elif read_key(session).agent and not agent:
        agent = read_key(session).agent
    with open_cortex(workspace, agent, config) as cortex:
        if compact and not (as_of or host or session):
            _reword(workspace, agent, config)
        text = cortex.brief(as_of=as_of, host=host or "", session=session, compact=compact)
    print_text(text, as_json)
    if host and not text and not as_json:
        whose = "this folder's project; --workspace or --agent names another" if is_of_the_project else "this agent"
        print(f"{host} would be given nothing: there is nothing to tell for {whose}", file=sys.stderr)


def _reword(workspace: Path | None, agent: str | None, config: Path | None) -> None:
    with open_roster(workspace, agent, config) as roster:
        if roster.settings.compact.reword and roster.settings.llm.enabled:
            import asyncio

            from cortexd.llm.rewording import Reworder

            asyncio.run(Reworder(roster, asyncio.to_thread).reword(roster.default))


def threads(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """List open threads, and those closed of late."""
    most = None if history or as_json else _THREADS_SHOWN
    with open_listing(workspace, agent, config) as listing:
        found = listing.threads(history, as_of, most and most + 1)
    layout = "{status:<6} {priority:<8} {last_activity:.10}  {title}"
    _list(found[:most], as_json, "threads", layout, "summary", "waiting_for")
    if most and found[most:]:
        print(f"These are the first {most}; --all lists every one.")


def decisions(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the decisions in force."""
    with open_listing(workspace, agent, config) as listing:
        found = listing.decisions(history)
    _list(found, as_json, "decisions", "{impact:<8} {date}  {what}", "why", "until", "superseded_by")


def commitments(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """List open and overdue commitments."""
    with open_listing(workspace, agent, config) as listing:
        found = listing.commitments(history, as_of)
    _list(found, as_json, "commitments", "{status:<7} {created:.10}  {who}: {what}", "due")


def rules(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the rules in force."""
    with open_listing(workspace, agent, config) as listing:
        found = listing.rules(history)
    _list(found, as_json, "rules", "{kind:<10} {created:.10}  {what}", "until", "superseded_by")


def facts(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the facts that nothing has replaced."""
    with open_listing(workspace, agent, config) as listing:
        found = listing.facts(history)
    _list(found, as_json, "facts", "{created:.10}  {what}", "until", "superseded_by")


def explain(
    text: Annotated[str, typer.Argument(help="A message.")],
    assistant: Annotated[bool, typer.Option("--assistant", help="Read it as the assistant's, not a person's.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show which patterns fire on a message, and which are vetoed. Stores nothing."""
    from cortexd.detect.detector import Detector
    from cortexd.settings import load_settings
    from cortexd.text.fold import compose
    from cortexd.text.redact import redact

    detector = Detector(load_settings(config).patterns)
    sentences = detector.analyse(redact(compose(text)), ASSISTANT if assistant else USER, thorough=True).sentences
    found = [(one.text, one.trace if assistant else detector.stating.trace(one, sentences)) for one in sentences]
    if as_json:
        print_json([{"text": said, "signals": [_public(signal) for signal in signals]} for said, signals in found])
        return
    for said, signals in found:
        print(terminal(said))
        for signal in signals:
            facts = [
                f'{signal.pattern} on "{signal.matched.strip()}"',
                signal.label,
                signal.subject and f"about {signal.subject}",
            ]
            verdict = f"vetoed by {signal.vetoed_by}" if signal.vetoed_by else ""
            print(f"  {signal.act:<9} {terminal(', '.join(filter(None, [*facts, verdict])))}")
        if not signals:
            print("  no pattern fired")
    if not found:
        print("There is no prose here: code, quotations and logs are not analysed.")


def _public(signal: Signal) -> dict[str, str]:
    return {key: getattr(signal, key) for key in ("act", "pattern", "matched", "subject", "label", "vetoed_by")}


def _list(entries: list[dict[str, Any]], as_json: bool, noun: str, layout: str, *details: str) -> None:
    if as_json:
        print_json(entries)
        return
    for entry in entries:
        safe = {key: terminal(value) for key, value in entry.items() if isinstance(value, str)}
        print(f"{safe['id']:<5} {layout.format_map(safe)}")
        for key in filter(safe.get, details):
            print(f"      {key.replace('_', ' ')}: {safe[key]}")
    if not entries:
        print(f"No {noun}.")
