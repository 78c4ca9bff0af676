"""`cortexd feedback`, and `cortexd policy`: status, train, report, promote, rollback."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from cortexd.cli.options import Agent, Config, Json, Workspace, counted, open_cortex, print_json, print_lines

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="See and steer what recall has learned.")
_MODES = {
    "collect": "Feedback is collected, and nothing is trained or served.",
    "shadow": "Candidates are trained and scored, and none serves.",
    "gated": "A candidate is promoted by itself once it passes every check.",
    "manual": "A candidate that passes every check waits for `cortexd policy promote`.",
}
_STAGES = {"shadow": "is the candidate", "promoted": "is promoted", "passed_over": "was passed over"}
_SHOWN = 8


def feedback(
    recall_id: Annotated[str, typer.Argument(metavar="RECALL_ID", help="Such as q12, or last.")],
    verdict: Annotated[str, typer.Argument(metavar="helpful|noise|harmful|missed")],
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Tell recall how it did."""
    from cortexd.model.frames import FEEDBACK

    if verdict not in FEEDBACK:
        raise typer.BadParameter(f"the feedback must be one of {', '.join(FEEDBACK)}")
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.feedback(recall_id, verdict)
    if as_json:
        print_json(found)
    elif found["counted"]:
        print_lines([f"Noted: {found['id']} ({found['family']}) is rated {verdict}."])
    else:
        print(
            f"{found['id']} found nothing that it could have offered, so no policy would have helped. Try `remember`."
        )


def _command(action: str, summary: str, describe: Callable[[dict[str, Any]], list[str]]) -> None:
    def command(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
        with open_cortex(workspace, agent, config) as cortex:
            found = cortex.policy(action)
        if as_json:
            print_json(found)
        else:
            print_lines(describe(found))

    app.command(action, help=summary)(command)


def _describe_status(found: dict[str, Any]) -> list[str]:
    served = sum(family["threshold"] is not None for family in found["families"].values())
    lines = [
        "The built-in heuristic decides when recall speaks."
        if found["active"] == "heuristic"
        else f"{found['active']} decides when recall speaks in {served} families, and the heuristic in the rest.",
        f"Mode {found['mode']}: {_MODES[found['mode']]}",
        f"{counted(found['frames'], 'recall')} on record" + _counts(found["labels"]),
        f"{sum(found['rated_by'].values()):,} rated" + _counts(found["rated_by"], "by "),
    ]
    sections = {
        "Families (intent/kind of memory), by their weight of evidence": [
            f"{family['support']:>6.0f}  {name}"
            + f", offered from a chance of {family['threshold']}" * bool(family["threshold"])
            for name, family in found["families"].items()
        ],
        "Latest recalls": [
            f"{one['id']:<6} {one['date']:.16}  {'offered' if one['offered'] else 'held back'} {' '.join(one['items'])}"
            + f": {one['label']}" * bool(one["label"])
            for one in found["recalls"]
        ],
        "Policies": list(map(_headline, found["lineage"])),
    }
    for heading, entries in sections.items():
        lines += [heading, *(f"  {entry}" for entry in entries[:_SHOWN])] if entries else []
    lines += ["unmissed: it was silent and nobody minded. unclear: it spoke, and nothing shows how that went."] * bool(
        found["labels"].keys() & {"unmissed", "unclear"}
    )
    return lines + ["Rate a recall with `cortexd feedback last helpful`, or noise, harmful or missed."] * (not served)


def _describe_policy(found: dict[str, Any]) -> list[str]:
    lines = [_headline(found), f"Snapshot: {found['file']}", f"Families: {', '.join(found['serves']) or 'none'}"]
    if replay := found["replay"]:
        lines.append(f"On {counted(replay['frames'], 'recall')} that it was not fitted to, by weight:")
        for name, side in ((found["id"], replay["candidate"]), (replay["against"], replay["active"])):
            lines.append(f"  {name:<10} {side['useful']:g} useful, {side['noise']:g} noise, {side['harm']:g} harmful")
    return lines + [f"{'ok' if check['passed'] else 'NO'} {check['says']}" for check in found["checks"] or ()]


def _headline(policy: dict[str, Any]) -> str:
    stage = _STAGES.get(policy["stage"]) or f"no longer serves, since {policy['rollback']}"
    damage = " Its snapshot is missing or damaged, so it is skipped." * policy["damaged"]
    return f"{policy['id']}, trained on {policy['trained']:.10} after {policy['parent']}, {stage}.{damage}"


def _counts(counts: dict[str, int], lead: str = "") -> str:
    return ": " + ", ".join(f"{count:,} {lead}{name}" for name, count in counts.items()) if counts else ""


_command("status", "Show which policy serves, and what there is to learn from.", _describe_status)
_command("train", "Train a candidate now. It scores turns in the shadow first.", _describe_policy)
_command("report", "Show how the candidate compares, and which checks it passes.", _describe_policy)
_command("promote", "Let the candidate serve, if it passes every check.", _describe_policy)
_command("rollback", "Go back to the policy before, or to the heuristic.", lambda found: [_headline(found)])
