"""Commands that only look: brief, threads, decisions, explain."""

from dataclasses import asdict
from typing import Annotated

import typer

from cortexd.cli.options import Agent, AsOf, Config, Json, Workspace, open_cortex, print_json
from cortexd.model.events import ASSISTANT, USER
from cortexd.views.escape import terminal

History = Annotated[bool, typer.Option("--all", help="Include the whole history.")]


def brief(
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Print the briefing."""
    with open_cortex(workspace, agent, config) as cortex:
        text = cortex.brief(as_of=as_of)
    if as_json:
        print_json({"text": text})
    else:
        print(text, end="")


def threads(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """List open threads, and those closed of late."""
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.threads(history=history, as_of=as_of)
    if as_json:
        print_json(found)
        return
    for thread in found:
        head = f"{thread['id']:<5} {thread['status']:<6} {thread['priority']:<8} {thread['last_activity'][:10]}"
        _show(head, thread["title"], {"status": thread["summary"], "waiting for": thread["waiting_for"]})
    if not found:
        print("No threads.")


def decisions(
    history: History = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the decisions in force."""
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.decisions(history=history)
    if as_json:
        print_json(found)
        return
    for decision in found:
        head = f"{decision['id']:<5} {decision['impact']:<8} {decision['date']}"
        _show(head, decision["what"], {"why": decision["why"], "replaced by": decision["superseded_by"]})
    if not found:
        print("No decisions.")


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
    found = [(sentence.text, sentence.trace) for sentence in sentences]
    if as_json:
        print_json([{"text": said, "signals": [asdict(signal) for signal in signals]} for said, signals in found])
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


def _show(head: str, text: str, details: dict[str, str | None]) -> None:
    print(f"{head if head.isprintable() else terminal(head)}  {terminal(text)}")
    for label, detail in details.items():
        if detail:
            print(f"      {label}: {terminal(detail)}")
