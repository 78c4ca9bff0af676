import pytest

from tests.talk import at, in_gateway, script

WORK = ("Now about the customer import.", "> It stops at row 9,000.")


def handoff(cortex, days=0, **options):
    brief = cortex.brief(as_of=at(days=days, hours=3), **options)
    return brief.partition("## Handoff\n")[2].partition("\n\n")[0].partition("\n<!--")[0].splitlines()


def test_it_leads_the_briefing_for_a_week(cortex):
    reply = "> The lock is not the cause. Next I'll try a smaller batch size. May I restart the worker?"
    cortex.ingest(script(*WORK, "ugh, this is so annoying", reply))
    assert handoff(cortex) == [
        "- In progress: [t1] customer import (2026-03-02)",
        "- About to try: Next I'll try a smaller batch size.",
        "- Unanswered, from assistant: May I restart the worker?",
        "- Mood: frustrated",
    ]
    brief = cortex.brief(as_of=at(hours=3))
    assert (brief.index("## Handoff") == brief.index("## "), brief.count("restart the worker")) == (True, 1)
    assert (bool(handoff(cortex, 6)), handoff(cortex, 8)) == (True, [])


def test_a_short_step_counts(cortex):
    cortex.ingest(script(WORK[0], "> It failed on a missing role. Next I'll try it with --no-owner."))
    assert handoff(cortex)[1] == "- About to try: Next I'll try it with --no-owner."


def test_german(cortex):
    cortex.ingest(script("Zurück zum Import.", "> Als Nächstes erhöhe ich das Timeout.", "wie lange dauert der Lauf"))
    assert handoff(cortex)[1:] == [
        "- About to try: Als Nächstes erhöhe ich das Timeout.",
        "- Unanswered, from user: wie lange dauert der Lauf",
    ]


@pytest.mark.parametrize(
    ("then", "stays"),
    [
        (["ok, go on"], True),
        (["no, don't"], False),
        (["Now about the logo."], False),
        (["ok", "> The smaller batch fails too."], False),
    ],
)
def test_an_announced_step_stands_until_it_is_taken_or_dropped(cortex, then, stays):
    cortex.ingest(script(WORK[0], "> Next I'll try a smaller batch size.", *then))
    assert ("About to try" in str(handoff(cortex))) == stays


@pytest.mark.parametrize(
    ("lines", "is_open"),
    [
        (["How many rows are left?"], True),
        (["How many rows are left?", "> About 400."], False),
        (["Nine thousand? That is a lot."], False),
        (["ok", "> Shall I skip the bad rows?", "let me sleep on it"], True),
        (["ok", "> Shall I skip the bad rows?", "yes"], False),
    ],
)
def test_only_a_question_without_an_answer_is_handed_over(cortex, lines, is_open):
    cortex.ingest(script(*WORK, *lines))
    assert ("Unanswered" in str(handoff(cortex))) == is_open


def test_a_run_that_is_cut_off_hands_over_what_it_was_doing(cortex):
    cut_off = script("> Raising the timeout in worker.toml:", start=5, narration=True)
    cortex.ingest([*script(*WORK, "fix it"), *cut_off])
    assert "- About to try: Raising the timeout in worker.toml" in handoff(cortex)


def test_finished_work_leaves_none(cortex):
    cortex.ingest(script(*WORK, "It works now, thanks."))
    assert handoff(cortex) == []


def test_each_session_and_each_audience_gets_its_own(cortex):
    club = "agent:main:telegram:group:7"
    cortex.ingest(script("Now about the logo.", "> Shall I make it blue?", session="left"))
    cortex.ingest(script(*WORK, start=5, session="right"))
    cortex.ingest(in_gateway(club, script("Now about the picnic.", "> Who brings the cups?", start=9)))
    told = {name: str(handoff(cortex, host="codex", session=name)) for name in ("left", "new")}
    assert ["logo" in told["left"], "import" in told["left"], "import" in told["new"]] == [True, False, True]
    assert "picnic" not in str(told) + str(handoff(cortex))
    assert handoff(cortex, host="openclaw", session=club) == [
        "- In progress: [t3] picnic (2026-03-02)",
        "- Unanswered, from assistant: Who brings the cups?",
    ]


def test_forget_reaches_it(cortex):
    cortex.ingest(script(*WORK, "ok", "> Next I'll try the Zanzibar mirror."))
    cortex.forget(search="Zanzibar")
    assert "Zanzibar" not in cortex.brief(as_of=at(hours=3))
