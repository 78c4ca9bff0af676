"""Facts that no pattern finds, and that their wording gives away."""

import pytest

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.keeping.retention import age_out
from cortexd.settings import Settings
from tests.processes import cortexd_json
from tests.talk import NOW, at, script

RENT = "Die Miete für die Werkstatt überweisen wir an die Hausverwaltung Brandt."
SHOP = "The shop closes at 4 pm in winter."


def facts(cortex):
    return [(fact["what"], fact["subject"]) for fact in cortex.facts()]


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        (SHOP, "shop"),
        ("Our accountant retires in June.", "accountant"),
        ("Meine Tochter studiert in Graz.", "Tochter"),
        ("Unsere Etiketten druckt die Firma Sommer.", "Etiketten"),
    ],
)
def test_it_is_noted_with_its_subject_and_opens_no_thread(cortex, line, subject):
    cortex.ingest(script(line, "> Noted."))
    assert facts(cortex) == [(line, subject)]
    assert cortex.why("f1")["detector"] == "wording"
    assert cortex.threads() == []


@pytest.mark.parametrize(
    "line",
    [
        "The shop closes at 4 pm in winter?",
        "The shop used to close at 4 pm in winter.",
        "Maybe the shop should close at 4 pm in winter.",
        "The handler returns null for empty carts.",
        "Der Drucker hat heute schon wieder Papierstau.",
        "I'll send our accountant the receipts by Friday.",
        "Notre boutique ferme vers 16 heures pendant l'hiver.",
        "> The shop closes at 4 pm in winter.",
    ],
)
def test_what_is_asked_past_passing_foreign_or_the_agents_is_none(cortex, line):
    cortex.ingest(script(line))
    assert facts(cortex) == []


@pytest.mark.parametrize(("language", "noted"), [("en", [SHOP]), ("de", [RENT]), ("both", [SHOP, RENT])])
def test_only_the_chosen_languages_are_read(workspace, language, noted):
    with Cortex(workspace, config=Settings(patterns={"language": language})) as cortex:
        cortex.ingest(script(SHOP, "> Noted.", RENT, "> Notiert."))
        assert [what for what, _ in facts(cortex)] == noted


def test_another_value_replaces_it_and_a_repeat_adds_nothing(cortex):
    later = SHOP.replace("4", "5")
    cortex.ingest(script(SHOP, "> Noted.", SHOP, "> Yes.", later, "> Noted."))
    assert [(fact["what"], fact["superseded_by"]) for fact in cortex.facts(history=True)] == [
        (SHOP, "f2"),
        (later, None),
    ]


@pytest.mark.parametrize(
    ("said", "reply", "title"),
    [
        ("Als Ingress nutzen wir nginx. Warum bricht der Upload großer Dateien ab?", "Ich sehe nach.", "Upload"),
        ("The NAS has two bad sectors on disk 3. Please order a replacement.", "I'll look for one.", "bad sectors"),
        ("The nightly backup takes six hours.", "That's long. I can check why.", "backup"),
    ],
)
def test_work_keeps_its_thread_under_the_words_that_name_it(cortex, said, reply, title):
    cortex.ingest(script(said, f"> {reply}"))
    [thread] = cortex.threads()
    assert title in thread["title"]


@pytest.mark.parametrize(
    "said",
    [
        "Summarise this email:\n\nHi,\n{}\nRegards, Tom",
        "Translate into German: {}",
        "Tom wrote:\n{}",
        "Let's pretend I'm a customer. {}",
        "Übersetze ins Deutsche: {}",
    ],
)
def test_what_is_handed_over_is_none(cortex, said):
    cortex.ingest(script(said.format(SHOP), "> Okay."))
    assert facts(cortex) == []


@pytest.mark.parametrize("lead", ['Tom wrote: "is it 80?" No.', "Answer:", "Imagine that, it worked!"])
def test_a_patterns_fact_counts_even_after_a_text_that_is_handed_over(cortex, lead):
    cortex.ingest(script("Staging runs on port 8443.", "> Okay.", f"{lead} Staging runs on port 9443.", "> Okay."))
    [(what, _)] = facts(cortex)
    assert "9443" in what


@pytest.mark.parametrize("said", ["My PIN is 4821.", "Das Kennwort ist Sonnenblume77."])
def test_a_secret_that_is_only_told_opens_no_thread(cortex, said):
    cortex.ingest(script(said, "> Okay."))
    assert cortex.threads() == []


def test_what_comes_before_a_text_that_is_handed_over_is_the_persons_own(cortex):
    cortex.ingest(script(f"{SHOP} Translate this: We have a dog named Rex.", "> Wir haben einen Hund."))
    assert facts(cortex) == [(SHOP, "shop")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Server A has 64 GB of RAM.", "Server B has 32 GB of RAM."),
        ("Gateway A is at 10.0.0.1.", "Gateway B is at 10.0.0.2."),
        ("The Proxmox host has 64 GB of RAM.", "The other Proxmox host has 32 GB of RAM."),
        ("My daughter is 15 years old.", "My other daughter is 12 years old."),
        ("Mein Sohn trägt Schuhgröße 34.", "Mein anderer Sohn trägt Schuhgröße 28."),
    ],
)
def test_a_second_thing_stands_beside_the_first(cortex, first, second):
    cortex.ingest(script(first, "> Okay.") + script(second, "> Okay.", start=2000, session="b"))
    assert [what for what, _ in facts(cortex)] == [first, second]
    assert first in cortex.recall(first.rstrip(".") + "?", as_of=at(days=3)).text


@pytest.mark.parametrize(
    ("second", "shared"),
    [
        ("Our tenant pays 120 euros a month for the garage.", {}),
        ("Our tenant pays 700 euros a month.", {"sender": "ben"}),
        ("Our tenant pays 700 euros a month.", {"cwd": "/srv/shop"}),
    ],
)
def test_a_guessed_subject_alone_replaces_nothing(cortex, second, shared):
    cortex.ingest(script("Our tenant pays 900 euros a month.", "> Okay."))
    cortex.ingest(script(second, "> Okay.", start=2000, session="b", **shared))
    assert len(facts(cortex)) == 2


def test_it_is_weak_context_until_it_is_said_again(cortex):
    def verdicts():
        return [item["verdict"] for item in cortex.recall("When does the shop close?", as_of=at(days=3)).items]

    cortex.ingest(script(SHOP, "> Noted."))
    assert verdicts() == ["weak_context"]
    cortex.ingest(script(SHOP, "> I know.", start=2000, session="b"))
    assert verdicts()[0] == "use"


def test_a_change_that_is_dismissed_hides_nothing(cortex):
    first = "My wife works at Bosch."
    cortex.ingest(script(first, "> Okay.", "My wife works at Siemens now.", "> Okay."))
    assert "Siemens" in cortex.recall("Where does my wife work?", as_of=at(days=1)).text
    cortex.dismiss("f2")
    block = cortex.recall("Where does my wife work?", as_of=at(days=1)).text
    assert first in block
    assert "caution" not in block


def test_an_export_does_not_bring_back_what_later_words_have_changed(cortex):
    cortex.ingest(script("Ich nehme morgens 50 mg Metoprolol.", "> Okay.", SHOP, "> Okay."))
    cortex.ingest(script("Der Arzt hat die Dosis auf 100 mg erhöht.", "> Okay.", start=2000, session="b"))
    extracted, graph, _ = (path.read_text() for path in cortex.export())
    assert SHOP in extracted
    assert "50 mg" in graph
    assert "50 mg" not in extracted


def test_it_outlasts_its_message(workspace, tmp_path):
    settings = Settings(retention={"days": 30})
    with Cortex(workspace, config=settings) as cortex:
        cortex.ingest(script(SHOP, "> Noted."))
        with Roster(workspace, settings, tmp_path) as roster:
            while age_out(roster.workspace(workspace), settings, NOW):
                pass
        assert not cortex.search("winter", kinds=["message"])
        assert SHOP in cortex.recall("When does the shop close in winter?").text


def test_explain_shows_it():
    [sentence] = cortexd_json("explain", SHOP)
    assert [(one["pattern"], one["subject"]) for one in sentence["signals"] if one["act"] == "fact"] == [
        ("wording", "shop")
    ]
