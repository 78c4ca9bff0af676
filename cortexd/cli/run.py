"""Commands that take conversation in: run, replay, publish."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cortexd.cli.options import Agent, Config, Json, NatsUrl, Workspace, counted, open_roster, print_json
from cortexd.model.errors import CortexError, StoreError
from cortexd.model.events import Tally

if TYPE_CHECKING:
    from cortexd.agents.roster import Roster

log = logging.getLogger(__name__)

_LONG_INPUT_BYTES = 2 * 1024 * 1024
_PROBLEMS_SHOWN = 20


def run(
    watch: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A transcript, a folder or a glob. Repeatable.")
    ] = None,
    nats: NatsUrl = None,
    http: Annotated[
        str | None, typer.Option(metavar="ADDR", help="A port, or HOST:PORT. [default: a free one]")
    ] = None,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
) -> None:
    """Run the daemon: listen, and keep the briefing current."""
    import asyncio

    from cortexd import disk
    from cortexd.agents.places import choose_workspace
    from cortexd.daemon.daemon import Daemon
    from cortexd.daemon.tuning import tune
    from cortexd.settings import load_settings

    flags = _given(
        {("watch", "paths"): watch, ("nats", "url"): nats, ("http", "address"): http, ("http", "enabled"): bool(http)}
    )
    # A daemon serves every project, so the folder that it was started in does not pick one.
    path = choose_workspace(disk.home(), load_settings(config, flags), workspace, agent, in_project=False)
    tune()
    asyncio.run(Daemon(disk.home(), path, lambda: load_settings(config, flags)).run())


def replay(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Transcripts, folders or globs; - is stdin.")],
    llm: Annotated[bool, typer.Option("--llm", help="Also have the model read them, and wait for it.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Read transcripts once, and write the files as of their newest event."""
    from cortexd.keeping.upkeep import keep_up
    from cortexd.notebook.keeper import keep_up_notebooks
    from cortexd.sources.once import find_inputs
    from cortexd.sources.shelf import REPLAY, Shelf

    with open_roster(workspace, agent, config, _given({("llm", "enabled"): llm})) as roster:
        settings = roster.settings
        if not settings.enabled:
            raise CortexError("the setting enabled is false, so nothing is read")
        inputs = [found for target in files for found in find_inputs(target)]
        tally, failures, done, sessions = Tally(), [], 0, set()
        roster.detector()
        shelf, size = Shelf(REPLAY, roster.start_reading(), settings.zone), sum(source.size for source in inputs)
        with _progress("Reading", size >= _LONG_INPUT_BYTES) as advance:
            for source in inputs:
                try:
                    for batch, offset in source.batches(shelf, settings.zone):
                        batch.live_from = None
                        tally.add(roster.commit(batch) if batch.recognised else batch.tally(0))
                        sessions |= {(event.agent, event.session) for event in batch.events}
                        advance(done + offset, size)
                except StoreError:
                    raise
                except CortexError as error:
                    failures.append(str(error))
                done += source.size
        if len(failures) < len(inputs):
            written = list(roster.changed) or [roster.default]
            roster.changed |= dict.fromkeys(written)
            roster.render(None)
            enriched = _enrich(roster, sessions) if llm else None
            for path in written:
                while keep_up(roster, path):
                    pass
            roster.render(None)
            keep_up_notebooks(roster, written, None)
            _summarise(tally, [str(path) for path in written], enriched, as_json)
    for failure in failures:
        log.error("%s", failure)
    raise typer.Exit(1 if failures else 0)


def publish(
    file: Annotated[str, typer.Argument(metavar="[FILE]", help="A transcript; stdin if left out.")] = "-",
    nats: NatsUrl = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Send a transcript to NATS, as a gateway would."""
    import asyncio

    from cortexd.settings import load_settings
    from cortexd.sources.once import find_inputs
    from cortexd.sources.publisher import Publisher
    from cortexd.sources.shelf import REPLAY, Shelf

    settings = load_settings(config, _given({("nats", "url"): nats}))
    if not settings.nats.url.get_secret_value():
        raise typer.BadParameter("give a server, or set nats.url", param_hint="--nats")
    inputs, shelf = find_inputs(file), Shelf(REPLAY, {}, settings.zone)
    publisher = Publisher(settings.nats, agent or "", from_file=inputs[0].file is not None)
    asyncio.run(publisher.send(batch for source in inputs for batch, _ in source.batches(shelf, settings.zone)))
    if as_json:
        print_json({"published": publisher.published, "skipped": publisher.skipped, "rejected": publisher.rejected})
    else:
        rest = f"{publisher.skipped:,} skipped, {publisher.rejected:,} rejected"
        print(f"Published {counted(publisher.published, 'event')} ({rest}).")


def _given(flags: dict[tuple[str, ...], Any]) -> dict[tuple[str, ...], Any]:
    return {key: value for key, value in flags.items() if value}


def _enrich(roster: "Roster", sessions: set[tuple[str, str]]) -> dict[str, int]:
    import asyncio

    from cortexd.llm.history import read_history

    try:
        with _progress("Asking the model", True) as advance:
            return asyncio.run(read_history(roster, sessions, advance))
    finally:
        roster.render(None)


def _summarise(tally: Tally, workspaces: list[str], llm: dict[str, int] | None, as_json: bool) -> None:
    for problem in tally.problems[:_PROBLEMS_SHOWN]:
        log.warning("%s", problem)
    if len(tally.problems) > _PROBLEMS_SHOWN:
        log.warning("more records have problems than are named here")
    if as_json:
        print_json(asdict(tally) | {"workspaces": workspaces} | ({"llm": llm} if llm else {}))
        return
    rest = f"{counted(tally.duplicates, 'duplicate')}, {tally.skipped:,} skipped, {tally.rejected:,} rejected"
    print(f"Stored {counted(tally.messages, 'new message')} ({rest}).")
    if llm:
        found = f"{counted(llm['findings'], 'finding')} ({llm['dropped']:,} dropped)"
        print(f"LLM: {counted(llm['calls'], 'call')}, {found}, {counted(llm['backlog'], 'message')} still to read.")
    for path in workspaces:
        print(f"Workspace: {path}")


@contextmanager
def _progress(title: str, is_long: bool) -> Iterator[Callable[[int, int], None]]:
    if not is_long or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(title)
        yield lambda done, total: progress.update(task, completed=done, total=total)
