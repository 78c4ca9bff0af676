"""The routes that stand for one method of the library each."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar

from cortexd.agents.status import list_agents, read_status
from cortexd.api import requests
from cortexd.asking import Asker
from cortexd.cortex import Cortex, face_of

R = TypeVar("R", bound=requests.Request)
Method = Literal["GET", "POST"]


@dataclass(frozen=True, slots=True)
class Route:
    method: Method
    path: str
    summary: str
    takes: type[requests.Request]
    answer: Callable[[Asker, Any], object]
    writes: bool = False


def _get(path: str, summary: str, takes: type[R], answer: Callable[[Cortex, R], object]) -> Route:
    return Route("GET", f"/v1/{path}", summary, takes, lambda asker, given: answer(face_of(asker), given))


def _post(path: str, summary: str, takes: type[R], answer: Callable[[Cortex, R], object], writes: bool = True) -> Route:
    return Route("POST", f"/v1/{path}", summary, takes, lambda asker, given: answer(face_of(asker), given), writes)


def _own(request: requests.Request) -> dict[str, Any]:
    return request.model_dump(exclude={"agent", "cwd"})


def _brief(cortex: Cortex, r: requests.Briefing) -> object:
    return {"text": cortex.brief(as_of=r.as_of, host=r.host or "", session=r.session, compact=r.compact)}


def _search(cortex: Cortex, r: requests.Search) -> object:
    hits = cortex.search(r.q, kinds=r.kind, speaker=r.speaker, since=r.since, until=r.until, limit=r.limit)
    return list(map(asdict, hits))


def _route_report(cortex: Cortex, r: requests.Prices) -> object:
    return cortex.route_report({tier: price for tier, price in _own(r).items() if price is not None})


ROUTES = (
    _get("briefing", "The briefing", requests.Briefing, _brief),
    _get("threads", "Threads", requests.DatedListing, lambda c, r: c.threads(history=r.all, as_of=r.as_of)),
    _get("decisions", "Decisions", requests.Listing, lambda c, r: c.decisions(history=r.all)),
    _get("commitments", "Commitments", requests.DatedListing, lambda c, r: c.commitments(history=r.all, as_of=r.as_of)),
    _get("rules", "Rules", requests.Listing, lambda c, r: c.rules(history=r.all)),
    _get("facts", "Facts", requests.Listing, lambda c, r: c.facts(history=r.all)),
    _get("search", "Search items and messages", requests.Search, _search),
    _get("why", "An item's sources and history, or a recall's proof", requests.About, lambda c, r: c.why(r.id)),
    _post(
        "recall", "What bears on a prompt", requests.Recall, lambda c, r: asdict(c.recall(**_own(r), cwd=r.cwd)), False
    ),
    _post("feedback", "Rate a recall", requests.Feedback, lambda c, r: c.feedback(r.id, r.verdict)),
    _get("policy", "How the recall policy stands", requests.Request, lambda c, r: c.policy()),
    _post("guard", "Check for prompt injection", requests.Guard, lambda c, r: asdict(c.guard(**_own(r))), False),
    _get("guard/report", "The week's attempts", requests.Dated, lambda c, r: c.guard_report(as_of=r.as_of)),
    _post("route", "A prompt's intent and tier", requests.Route, lambda c, r: asdict(c.route(**_own(r))), False),
    _get("route/report", "Tier shares and cost", requests.Prices, _route_report),
    _get("tools/check", "Whether a tool may be called", requests.Tool, lambda c, r: c.check_tool(r.name)),
    _post("tools/compress", "Cut a tool's result", requests.Text, lambda c, r: {"text": c.compress(r.text)}, False),
    _get("review", "After-action reviews", requests.Dated, lambda c, r: c.review(as_of=r.as_of)),
    _post("remember", "Keep an item", requests.Remember, lambda c, r: c.remember(**_own(r))),
    _post("edit", "Change an item", requests.Edit, lambda c, r: c.edit(**_own(r))),
    _post("close", "Mark as done", requests.About, lambda c, r: c.close(r.id)),
    _post("reopen", "Mark as open again", requests.About, lambda c, r: c.reopen(r.id)),
    _post("merge", "Make two items one", requests.Merge, lambda c, r: c.merge(r.id, r.into)),
    _post("dismiss", "Hide a false detection", requests.About, lambda c, r: c.dismiss(r.id)),
    _post(
        "reinstate", "Undo a dismissal, a replacement or a quarantine", requests.About, lambda c, r: c.reinstate(r.id)
    ),
    _post("promote", "Put into MEMORY.md", requests.Promote, lambda c, r: c.promote(**_own(r))),
    _post("forget", "Erase for good, without asking", requests.Forget, lambda c, r: c.forget(**_own(r))),
    _post("snapshot", "Take a hot snapshot", requests.Request, lambda c, r: {"text": c.snapshot()}),
    Route("GET", "/v1/status", "Status", requests.Request, lambda asker, r: read_status(asker.roster, asker.path)),
    Route("GET", "/v1/agents", "The memories", requests.Request, lambda asker, r: list_agents(asker.roster)),
)
