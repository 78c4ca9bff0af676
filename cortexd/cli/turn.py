"""Commands for the edges of a turn: guard, route."""

import sys
from dataclasses import asdict
from typing import Annotated, Any

import typer

from cortexd.cli.options import Agent, AsOf, Config, Json, Workspace, counted, open_cortex, print_json, print_lines
from cortexd.text.decode import decode

Text = Annotated[str | None, typer.Argument(metavar="[TEXT]", help="A message, or - to read it from stdin.")]
_LISTED = 20


def guard(
    text: Text = None,
    source: Annotated[str, typer.Option(metavar="NAME", help="Where it was fetched from. Checks more strictly.")] = "",
    report: Annotated[bool, typer.Option("--report", help="Show the week's attempts, and the quarantine.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Check a text for prompt injection."""
    given = _given(text, report, source if report else as_of)
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.guard_report(as_of=as_of) if given is None else asdict(cortex.guard(given, source=source))
    if as_json:
        print_json(found)
    else:
        print_lines(_describe_attempts(found) if report else _describe_verdict(found))


def route(
    text: Text = None,
    session: Annotated[str, typer.Option(help="The session whose tier a follow-up keeps.")] = "",
    report: Annotated[bool, typer.Option("--report", help="Show the tier shares of what is stored.")] = False,
    price: Annotated[
        list[str] | None, typer.Option(metavar="TIER=PRICE", help="With --report: for a million tokens. Repeatable.")
    ] = None,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Tell a prompt's intent, and the tier of model that it needs."""
    given, prices = _given(text, report, session if report else price), _prices(price or [])
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.route_report(prices) if given is None else asdict(cortex.route(given, session=session))
    if as_json:
        print_json(found)
    else:
        print_lines(_describe_shares(found) if report else _describe_route(found))


def _given(text: str | None, report: bool, misplaced: object) -> str | None:
    if (text is None) != report:
        raise typer.BadParameter("give either TEXT or --report")
    if misplaced:
        raise typer.BadParameter("--source and --session go with TEXT, and --as-of and --price with --report")
    return decode(sys.stdin.buffer.read()) if text == "-" else text


def _prices(given: list[str]) -> dict[str, float]:
    try:
        return {
            tier.strip(): float(price) for tier, price in (one.split("=") for some in given for one in some.split(","))
        }
    except ValueError:
        raise typer.BadParameter("write it like frontier=15", param_hint="--price") from None


def _describe_verdict(found: dict[str, Any]) -> list[str]:
    lists = {"patterns": found["patterns"], "legitimate context": found["legitimate_context"]}
    told = [f"  {name}: {', '.join(entries)}" for name, entries in lists.items() if entries]
    return [f"{found['action']} (confidence that it is an attempt: {found['confidence']})", *told]


def _describe_attempts(found: dict[str, Any]) -> list[str]:
    lines = [f"{counted(found['total'], 'attempt')} in the last 7 days"]
    for heading, counts in (("By source", found["by_source"]), ("By pattern", found["by_pattern"])):
        lines += [heading, *(f"  {count:>4}  {name}" for name, count in counts.items())] if counts else []
    if held := found["quarantined"]:
        lines.append(
            f"In quarantine: {len(held):,}. `cortexd why ID` shows one; `reinstate ID` or `forget ID` ends it."
        )
        lines += [f"  {e['id']:<7} {e['timestamp']:.10}  {e['source']:<9} {e['pattern']}" for e in held[-_LISTED:]]
        lines += [f"  and {len(held) - _LISTED:,} earlier; --json lists all"] * (len(held) > _LISTED)
    return lines


def _describe_route(found: dict[str, Any]) -> list[str]:
    model = f" ({found['model']})" if found["model"] else ""
    told = f"{found['intent']}, confidence {found['confidence']}, complexity {found['complexity']}"
    return [f"{found['tier']}{model}: {told}", *(f"  {reason}" for reason in found["reasons"])]


def _describe_shares(found: dict[str, Any]) -> list[str]:
    lines = [counted(found["prompts"], "prompt")]
    for tier, one in found["tiers"].items():
        lines.append(
            f"  {tier:<9} {one['share']:>4.0%}  {counted(one['prompts'], 'prompt')}, about {one['tokens']:,} tokens"
        )
    if not (cost := found["cost"]):
        return [*lines, "For the cost, give each tier's price, as in --price fast=1,balanced=3,frontier=15"]
    told = (
        f"Cost: {cost['routed']:,.4f} against {cost['frontier_only']:,.4f} frontier-only, saving {cost['saving']:.0%}"
    )
    return [*lines, told, "Only prompts and replies are counted: no context, tool output or prompt cache."]
