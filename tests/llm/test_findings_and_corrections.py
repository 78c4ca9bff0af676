"""Where a model's findings meet other projects, a person's corrections, and `forget`."""

import pytest

from cortexd.llm import rivals
from cortexd.llm.answer import read_answer
from tests.keeping.test_forgetting import traces
from tests.llm.test_findings import entry
from tests.talk import at, script

PORTS = [f"The vendor{n}x port is {3000 + n}." for n in range(60)]


def standing(talk):
    return sorted(
        one["what"] for found in (talk.cortex.facts, talk.cortex.decisions, talk.cortex.rules) for one in found()
    )


def test_a_call_holds_no_fact_of_another_project_or_session(talk):
    talk.say("The database is Postgres 16.", session="a", cwd="/srv/shop")
    talk.say("The database host is alpha3.", session="a", cwd="/srv/blog")
    talk.cortex.remember("The database user is tester.", session="a")
    talk.call(), talk.answer()
    talk.say("We should talk about the database.", session="b", cwd="/srv/blog")
    assert [note["text"] for note in talk.call()["notes"] if note["kind"] == "fact"] == ["The database host is alpha3."]


def test_the_same_fact_of_another_project_is_no_repeat(talk):
    for project in ("shop", "blog"):
        found = [entry("grafana got 3000", what="Grafana has port 3000")]
        talk.hear(
            "grafana got 3000 for its port",
            "> Noted.",
            shared={"session": project, "cwd": f"/srv/{project}"},
            facts=found,
        )
    assert standing(talk) == ["Grafana has port 3000"] * 2


@pytest.mark.parametrize("lead", ["Meine Tochter Lena reagiert", "ach ja, lena reagiert wohl"])
def test_two_findings_on_one_sentence_are_two_facts(talk, lead):
    both = [f"Lena reagiert allergisch auf {what}" for what in ("Nüsse", "Penicillin")]
    found = [entry("allergisch auf Nüsse", what=both[0]), entry("außerdem auf Penicillin", what=both[1])]
    talk.hear(f"{lead} allergisch auf Nüsse, außerdem auf Penicillin.", facts=found)
    assert standing(talk) == both


@pytest.mark.parametrize(
    ("correct", "left"),
    [
        (lambda cortex: cortex.edit("d1", "Sicherung um vier"), ["Sicherung um vier"]),
        (lambda cortex: cortex.dismiss("d1"), []),
        (lambda cortex: cortex.dismiss("m1"), ["We decided that the backups run at 02:00."]),
    ],
)
def test_a_late_finding_undoes_no_correction(talk, correct, left):
    talk.say("We decided that the backups run at 02:00.")
    talk.call()
    correct(talk.cortex)
    talk.answer(facts=[entry("backups run at 02:00", what="The backups run at 02:00")])
    assert standing(talk) == left


def test_an_edit_reaches_the_models_wording_of_the_same_sentence(talk):
    found = [entry("backups run at 02:00", what="The backups run at 02:00")]
    talk.hear("We decided that the backups run at 02:00.", facts=found)
    talk.cortex.edit("d1", "The backups run at 04:00")
    assert standing(talk) == ["The backups run at 04:00"] * 2


@pytest.mark.parametrize(
    ("text", "has_hints"),
    [
        ("Dad takes apixaban", True),
        ("Dad takes warfarin, 5 mg each evening", True),
        ("Dad uses a walking frame", False),
    ],
)
def test_hints_go_when_an_item_is_edited_to_another_matter(talk, text, has_hints):
    talk.hear("Dad takes warfarin.", facts=[entry("Dad takes warfarin", what="Dad takes warfarin", hints="ibuprofen")])
    talk.cortex.edit("f1", text)
    assert talk.cortex.why("f1")["hints"] == ["ibuprofen"] * has_hints


@pytest.mark.parametrize("is_history", [True, False])
def test_a_late_finding_yields_to_what_was_said_since(talk, is_history):
    newer = script("Hello again.", "The rent is 950 euros.", *PORTS, start=9000)
    if is_history:
        talk.cortex.ingest(newer)
        while talk.call():
            talk.answer()
    talk.say("Ugh, 800 euros go on rent every single month.", session="old")
    talk.call()
    if not is_history:
        talk.cortex.ingest(newer)
    talk.answer(facts=[entry("800 euros go on rent", what="The rent is 800 euros", subject="rent")])
    rents = [fact for fact in talk.cortex.facts(history=True) if "rent" in fact["what"]]
    assert [(fact["what"], bool(fact["superseded_by"])) for fact in rents] == [
        ("The rent is 800 euros", True),
        ("The rent is 950 euros.", False),
    ]


@pytest.mark.parametrize("target", [{"id": "m3"}, {"search": "Zolpiquaxine"}])
def test_a_forgotten_message_goes_from_what_the_model_wrote_of_another(talk, workspace, target):
    said = (
        "Please draft the letter to the landlord.",
        "> Here is a draft.",
        "Should I mention Zolpiquaxine and the rehab?",
    )
    summary = "The letter to the landlord stays general, with no word of rehab"
    found = [
        entry("I will keep it general", 4, id="t1", title="Letter to the landlord", summary=summary, status="open")
    ]
    talk.hear(*said, "> Better not. I will keep it general.", threads=found)
    assert "rehab" in talk.cortex.brief(as_of=at(hours=1))
    assert {"id": "model", "text": summary} in talk.cortex.forget(**target)["passages"]
    assert [title for title, _ in talk.threads() if "landlord" in title]
    assert not [path for path in workspace.rglob("*") if path.is_file() and b"rehab" in path.read_bytes()]


def test_to_forget_the_middle_of_a_chain_brings_its_start_not_back(talk, workspace):
    chain = {
        "My boss is Kettner.": "Kettner",
        "I report to Zolpiquaxine now.": "Zolpiquaxine",
        "Wiegand runs my team.": "Wiegand",
    }
    for number, (said, name) in enumerate(chain.items()):
        fields = {"what": f"The boss is {name}", "subject": "boss", "replaces": f"f{number}" * bool(number)}
        talk.hear(said, "> Noted.", shared={"session": name[0]}, facts=[entry(said[:-1], **fields)])
    assert standing(talk) == ["The boss is Wiegand"]
    talk.cortex.forget("f2")
    assert (standing(talk), traces(workspace)) == (["The boss is Wiegand"], [])


def test_nothing_is_compared_once_something_has_been_forgotten(talk):
    talk.say("My boss is Kettner.", *PORTS, session="old")
    while talk.call():
        talk.answer()
    talk.say("I report to Albers now, since he fired Gudrun.")
    talk.call()
    roster, found = talk.roster, [entry("report to Albers now", what="The boss is Albers", hints="manager")]
    findings, _ = read_answer({"facts": found}, talk.job.prompt, roster.detector().lexicon, roster.settings.zone)

    def comparison():
        return rivals.comparison(
            roster.workspace(roster.default), roster.settings.llm, roster.detector(), talk.job, findings
        )

    assert "Gudrun" in comparison().prompt.user
    talk.cortex.forget(search="Gudrun")
    assert comparison() is None


def test_a_rule_for_a_time_that_is_said_again_gets_the_new_day(talk):
    found = [entry("Hands off the billing service", what="Do not touch the billing service this week.")]
    for day, last in ((0, "2026-03-08"), (14, "2026-03-22")):
        talk.cortex.ingest(script("Hands off the billing service this week.", start=day * 1440, session=str(day)))
        talk.call(), talk.answer(rules=found)
        assert [rule["until"] for rule in talk.cortex.rules()] == [last]


def test_the_models_wording_alone_gives_no_end(talk):
    found = [entry("Switched to pnpm", what="Use pnpm instead of npm this week.")]
    talk.hear("Switched to pnpm this week, fyi", decisions=found)
    assert [one["until"] for one in talk.cortex.decisions()] == [None]
