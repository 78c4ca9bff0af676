"""The review of a run that used tools, and what the next run should know of it. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from cortexd.model.events import ASSISTANT, USER, Event
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import DAY
from cortexd.text.phrases import shorten
from cortexd.views.escape import list_entry, xml
from cortexd.views.runs import Run

if TYPE_CHECKING:
    from cortexd.detect.detector import Detector

NAME = "memory/AFTER_ACTION.md"
_POINTS, _CORRECTIONS, _TOOLS_NAMED, _TEXT_CHARS = 8, 5, 12, 240
_KEEPS_FAILING, _FAILING_FOR, _CORRECTED_FOR = 3, 7 * DAY, DAY
_TELLING = (Act.CLAIM, Act.PENDING, Act.DECISION, Act.WAIT, Act.PROMISE, Act.REASON, Act.RULE)
_IDLE = (Act.CHATTER, Act.THANKS, Act.PROPOSE, Act.NARRATE)
_CORRECTING = (Act.REJECT, Act.REVERSE, Act.RULE, Act.DROP, Act.NEGATION, Act.ONCE)
_TOOL_NAME = re.compile(r"[\w.:/-]{1,60}")


class ToolUse(NamedTuple):
    name: str
    calls: int
    failures: int
    causes: tuple[str, ...]

    @property
    def told(self) -> str:
        causes = f": {', '.join(self.causes)}" if self.causes else ""
        failed = f" (FAILED{f' {self.failures}' * (self.calls > 1)}{causes})" if self.failures else ""
        return f"{self.name}{f' ×{self.calls}' * (self.calls > 1)}{failed}"


class Review(NamedTuple):
    at: int
    session: str
    audience: str
    request: str
    points: tuple[str, ...]
    tools: list[ToolUse]
    corrections: list[str]


class Hindsight(NamedTuple):
    reviews: Sequence[Review] = ()
    """Newest first."""
    failing: Sequence[ToolUse] = ()
    corrections: Sequence[str] = ()
    """Those of the run that ended last."""


def look_back(runs: list[Run], detector: "Detector", as_of: int, most: int) -> Hindsight:
    ended = [run for run in runs if run.tools and run.has_ended]
    private = [run for run in runs if not run.audience]
    last = [run for run in private if run.has_ended and as_of - run.last.at < _CORRECTED_FOR][-1:]
    return Hindsight(
        [_review(run, detector) for run in ended[::-1][:most]],
        _failing([tool for run in private for tool in run.tools if as_of - tool.at < _FAILING_FOR]),
        [text for run in last for text in _corrections(run, detector)],
    )


def for_the_next_run(runs: list[Run], session: str, audience: str, detector: "Detector") -> str:
    """For a prompt that starts a run: the corrections of the run before it. "" in the middle of one."""
    own = [run for run in runs if run.last.session == session and run.audience == audience]
    if own and not own[-1].has_ended and not own[-1].tools:
        own.pop()  # the prompt itself, stored already
    if not own or not own[-1].has_ended or not (told := _corrections(own[-1], detector)):
        return ""
    listed = "".join(f"\n- {xml(text)}" for text in told)
    return f"<cortexd-review>\nThe person corrected this during the last run:{listed}\n</cortexd-review>"


def review_lines(review: Review) -> list[str]:
    more = len(review.tools) - _TOOLS_NAMED
    tools = [tool.told for tool in review.tools[:_TOOLS_NAMED]] + [f"{more} more"] * (more > 0)
    told = [*review.points, *(f"Corrected: {text}" for text in review.corrections), f"Tools: {', '.join(tools)}"]
    return list(map(list_entry, told))


def _review(run: Run, detector: "Detector") -> Review:
    by_name: dict[str, list[Event]] = {}
    for tool in run.tools:
        by_name.setdefault(_name(tool), []).append(tool)
    tools = sorted((_use(name, calls) for name, calls in by_name.items()), key=lambda use: -use.failures)
    asked = (
        " ".join(sentence.text for sentence in _read(detector, run.prompt.text[:_TEXT_CHARS], USER, ()))
        if run.prompt
        else ""
    )
    points = _points(run.answer.text, detector) if run.answer else ()
    told = shorten(asked, 100), points, tools, _corrections(run, detector)
    return Review(run.last.at, run.last.session, run.audience, *told)


def _points(answer: str, detector: "Detector") -> tuple[str, ...]:
    """In their own order. Results, faults and what is left come first, then list entries, then the start."""
    sentences = _read(detector, answer, ASSISTANT, (*_TELLING, *_IDLE))
    # The patterns for faults listen to people alone.
    faults = {sentence.index for sentence in _read(detector, answer, USER, (Act.FAULT,)) if sentence.does(Act.FAULT)}

    def worth(sentence: Sentence) -> float:
        starts_an_entry = sentence.label and (not sentence.index or sentences[sentence.index - 1].line != sentence.line)
        return (
            2 * (sentence.does(*_TELLING) or sentence.index in faults)
            + bool(starts_an_entry)
            + 2 / (1 + sentence.index)
        )

    stating = (s for s in sentences if s.terms and not s.heading and not s.text.endswith(("?", ":")))
    stating = (s for s in stating if s.text.count(" ") > 2 or s.text.endswith((".", "!")))  # a heading without a mark
    telling = [s for s in stating if s.does(*_TELLING) or not s.does(*_IDLE)]
    chosen = sorted(sorted(telling, key=worth, reverse=True)[:_POINTS], key=lambda sentence: sentence.index)
    return tuple(dict.fromkeys(shorten(sentence.text, _TEXT_CHARS) for sentence in chosen))


def _corrections(run: Run, detector: "Detector") -> list[str]:
    """A correction is kept whole: "No." and the sentence after it say nothing apart."""
    said = (_read(detector, event.text, USER, _CORRECTING) for event in run.interjections if event.owner is not False)
    correcting = (one for one in said if any(map(_corrects, one)) and any(s.terms for s in one))
    return [shorten(" ".join(s.text for s in one), _TEXT_CHARS) for one in correcting][-_CORRECTIONS:]


def _corrects(sentence: Sentence) -> bool:
    return sentence.does(*_CORRECTING) and not sentence.text.endswith("?")


def _failing(calls: list[Event]) -> list[ToolUse]:
    """The tools whose latest call failed, in a way that they have failed several times since they last worked."""
    since_it_worked: dict[str, list[Event]] = {}
    for call in sorted(calls, key=lambda call: call.at):
        if call.data.get("ok"):
            since_it_worked.pop(_name(call), None)
        elif call.data.get("ok") is False:
            since_it_worked.setdefault(_name(call), []).append(call)
    alike = (
        _use(name, [call for call in failed if call.data.get("way") == failed[-1].data.get("way")])
        for name, failed in since_it_worked.items()
    )
    return [use for use in alike if use.failures >= _KEEPS_FAILING]


def _use(name: str, calls: list[Event]) -> ToolUse:
    causes = Counter(call.data.get("failure") for call in calls if call.data.get("ok") is False)
    return ToolUse(name, len(calls), causes.total(), tuple(cause for cause, _ in causes.most_common(3) if cause))


def _name(call: Event) -> str:
    """A model can call a tool that does not exist, by any name, so only one word of it is shown."""
    return found[0] if (found := _TOOL_NAME.search(call.data.get("name", ""))) else "unnamed"


@lru_cache(maxsize=512)
def _read(detector: "Detector", text: str, role: str, acts: tuple[Act, ...]) -> list[Sentence]:
    """Each render reads mostly the same runs."""
    return [sentence for sentence in detector.analyse(text, role, only=frozenset(acts)).sentences if sentence.line >= 0]
