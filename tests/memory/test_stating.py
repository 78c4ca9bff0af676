"""Facts that no pattern finds, and that their wording gives away."""

import pytest

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.keeping.retention import age_out
from cortexd.settings import Settings
from tests.processes import cortexd_json
from tests.talk import NOW, script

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


def test_the_request_names_the_thread_and_not_the_fact_before_it(cortex):
    cortex.ingest(script("Als Ingress nutzen wir nginx. Woher kommen die 502?", "> Ich sehe mir die Logs an."))
    assert [thread["title"] for thread in cortex.threads()] == ["Woher kommen die 502"]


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
