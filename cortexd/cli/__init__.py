"""The `cortexd` command."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from cortexd.cli import agents, ask, backup, correct, demo, hosts, keep, notebook, policy, read, run, turn, ui
from cortexd.model.errors import CortexError
from cortexd.release import VERSION
from cortexd.text.redact import redact
from cortexd.views.escape import terminal

log = logging.getLogger("cortexd")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    demo.demo,
    hosts.install,
    hosts.uninstall,
    run.run,
    run.replay,
    run.publish,
    ui.ui,
    keep.status,
    keep.doctor,
    read.brief,
    read.threads,
    read.decisions,
    read.commitments,
    read.rules,
    read.facts,
    ask.search,
    ask.recall,
    ask.why,
    read.explain,
    correct.remember,
    correct.edit,
    correct.close,
    correct.reopen,
    correct.merge,
    correct.dismiss,
    correct.reinstate,
    correct.forget,
    policy.feedback,
    turn.guard,
    turn.route,
    ask.export,
    keep.snapshot,
    keep.rebuild,
    hosts.hook,
    hosts.mcp,
):
    app.command()(command)
app.add_typer(agents.app, name="agents")
app.add_typer(backup.app, name="backup")
app.add_typer(notebook.app, name="notebook")
app.add_typer(policy.app, name="policy")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cortexd {VERSION}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Memory for AI agents: listens to conversations and keeps a briefing ready."""


class _Handler(logging.Handler):
    """One safe line for each record. It looks stderr up each time, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        try:
            print(f"cortexd: {level}{terminal(redact(record.getMessage()))}", file=sys.stderr, flush=True)
        except OSError:
            return  # a closed log must not stop the daemon


def _keep_only(asked: list[str]) -> None:
    """Typer would work out the options of fifty commands in order to run one."""
    if named := [one for one in app.registered_commands if one.callback and one.callback.__name__ in asked]:
        app.registered_commands, app.registered_groups = named, []


def main() -> None:
    logging.basicConfig(handlers=[_Handler()], level=logging.ERROR)
    log.setLevel(logging.INFO)
    logging.getLogger("nats").disabled = True
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _keep_only(sys.argv[1:2])
    try:
        app(prog_name="cortexd")
    except Exception as error:
        if os.environ.get("CORTEXD_DEBUG"):
            raise
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        known = isinstance(error, CortexError | OSError)
        log.error("%s", error if known else f"{type(error).__name__}: {error} (a bug; CORTEXD_DEBUG=1 shows where)")
        sys.exit(1)
    finally:
        gc.freeze()  # so that the exit does not walk through every module
