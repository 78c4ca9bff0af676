"""Intents, tiers, follow-ups and the report."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexd import Cortex, CortexError
from cortexd.detect.packs import RouteBook, load_books
from cortexd.settings import Settings, load_settings
from cortexd.settings.schema import Patterns
from cortexd.turn.router import Router
from tests.processes import cortexd, cortexd_json
from tests.talk import script, write

BOOKS = load_books(RouteBook, "route", Patterns())
INTENTS = "calendar email coding files system tasks research sales social security general"
ROUTER = Router(Settings())
CODING, SIMPLE = "Refactor the invoice parser.", "What's on my calendar tomorrow?"
HARD = (
    "Research heat pumps for an old brick house. Compare the three main types, analyse their running costs over"
    " fifteen years, and weigh the trade-offs. Then recommend one, with sources and a detailed plan."
)


@pytest.mark.parametrize("book", BOOKS, ids=lambda book: book.code)
def test_each_language_has_every_intent_with_examples(book):
    assert list(book.intents) == INTENTS.split()
    for name, spec in book.intents.items():
        assert {ROUTER.route(text).intent for text in spec.match} == {name}


@pytest.mark.parametrize(
    ("text", "intent", "tier"),
    [
        (CODING, "coding", "frontier"),
        ("Is this mail phishing?", "security", "frontier"),
        (HARD, "research", "frontier"),
        (SIMPLE, "calendar", "fast"),
        ("Erinnere mich morgen an den Müll", "tasks", "fast"),
        ("Remind me to email Jo about the meeting", "tasks", "balanced"),
        ("The walrus is a curious animal.", "general", "balanced"),
    ],
)
def test_tiers(text, intent, tier):
    route = ROUTER.route(text)
    assert (route.intent, route.tier, route.model) == (intent, tier, None)
    assert route.reasons


@given(st.lists(st.sampled_from(f"{HARD} {SIMPLE} {CODING} exploit".split()) | st.text(), max_size=60).map(" ".join))
def test_the_tier_follows_from_intent_complexity_and_confidence(text):
    route = ROUTER.route(text)
    assert 0 <= route.complexity <= 1
    assert 0 <= route.confidence <= 1
    if route.intent in ("coding", "security") or route.complexity > 0.7:
        assert route.tier == "frontier"
    else:
        assert route.tier == ("fast" if route.complexity < 0.3 and route.confidence > 0.8 else "balanced")


@pytest.mark.parametrize("text", ["yes, do it", "Ja, mach das", "the second one", "still failing", "why?", "B", "👍"])
def test_a_short_follow_up_keeps_its_threads_tier(text):
    assert [ROUTER.route(text, ["ok", before]).tier for before in (CODING, SIMPLE)] == ["frontier", "fast"]


@pytest.mark.parametrize("text", [SIMPLE, "ok, now tell me a joke", "Und was steht morgen im Kalender?"])
def test_a_short_new_request_does_not(text):
    assert ROUTER.route(text, [CODING]).tier != "frontier"


def test_a_follow_up_goes_by_its_own_session(cortex, workspace):
    cortex.ingest(script(CODING, "> Shall I split it up?", "yes, do it", session="a"))
    cortex.ingest([{"content": SIMPLE, "session": "b"}])
    assert [cortex.route("yes, do it", session=name).tier for name in ("a", "b", "c", "")] == [
        "frontier",
        "fast",
        "balanced",
        "fast",
    ]
    assert cortexd_json("route", "yes, do it", "--session", "a", "-w", workspace)["tier"] == "frontier"


def test_settings_map_tiers_to_models_and_add_intents(tmp_path, workspace):
    config = write(
        tmp_path / "own.toml",
        '[router.models]\nfast = "local/small"\nfrontier = "cloud/large"\n'
        '[router.intents.legal]\nwords = ["NDA", "Kündigungsfrist*", "terms of service"]\ntier = "frontier"\n'
        '[router.intents.calendar]\nwords = ["Probe"]\n',
    )
    texts = "Mail me the terms of service", "Welche Kuendigungsfristen gelten?", "Probe?", "Hm."
    with Cortex(workspace, config=config) as cortex:
        assert [(route.intent, route.model) for route in map(cortex.route, texts)] == [
            ("legal", "cloud/large"),
            ("legal", "cloud/large"),
            ("calendar", "local/small"),
            ("general", None),
        ]
    for fault, cause in (('word = "x"', r"did you mean router\.intents\.<name>\.words"), ('tier = "top"', "frontier")):
        with pytest.raises(CortexError, match=cause):
            load_settings(write(config, f"[router.intents.legal]\n{fault}"))


def test_the_report(cortex, workspace):
    assert cortex.route_report({"fast": 1, "balanced": 2, "frontier": 3})["cost"]["saving"] == 0
    cortex.ingest(script(CODING, "> " + "x" * 958, "yes, do it", "> Done", session="a"))
    cortex.ingest(script(SIMPLE, "> " + "x" * 2969, session="b") + script("Hm, walruses.", session="c"))
    report = cortexd_json(
        "route", "--report", "--price", "fast=1,balanced=0", "--price", "frontier=10", "-w", workspace
    )
    assert report["tiers"] == {
        "fast": {"prompts": 1, "share": 0.25, "tokens": 750},
        "balanced": {"prompts": 1, "share": 0.25, "tokens": 3},
        "frontier": {"prompts": 2, "share": 0.5, "tokens": 250},
    }
    assert report["cost"] == {"routed": 0.00325, "frontier_only": 0.01003, "saving": 0.676}
    assert "give each tier's price" in cortexd("route", "--report", "-w", workspace).stdout
    with Cortex(workspace, config=Settings(router={"prices": {"fast": 1, "balanced": 0, "frontier": 10}})) as priced:
        assert priced.route_report() == report
    for price, code, cause in (("fast=1", 1, "balanced is missing"), ("top=1", 1, "no tier"), ("fast", 2, "like")):
        assert cause in cortexd("route", "--report", "--price", price, "-w", workspace, code=code).stderr
