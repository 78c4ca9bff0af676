"""A statement that is worded like an earlier one repeats it, replaces it, or stands beside it. It is never lost."""

import pytest

from tests.talk import script

REPLACED = [
    ("Reading group meets on Wednesdays.", "Reading group meets on Fridays."),
    ("Releases gehen dienstags raus.", "Releases gehen jetzt donnerstags raus."),
    ("The upload costs 50 euros.", "The upload costs 70 euros."),
    ("Noah is allergic to cashews.", "Noah is not allergic to cashews."),
    ("Der Laden ist montags geschlossen.", "Der Laden ist montags nicht geschlossen."),
    ("We decided to release on Monday.", "We decided to release on Thursday."),
    ("We decided on 3 replicas for the queue.", "We decided on 5 replicas for the queue."),
    ("We decided on three replicas for the queue.", "We decided on one replica for the queue."),
    ("Wir haben uns für zwei Worker pro Knoten entschieden.", "Wir haben uns für drei Worker pro Knoten entschieden."),
    ("From now on run the linter before the tests.", "From now on run the linter after the tests."),
]
BESIDE = [
    ("Staging runs on port 8443.", "Production runs on port 8443."),
    ("Staging runs on port 8443.", "Staging also runs on port 9443."),
    ("Node 1 runs on port 8443.", "Node 2 runs on port 9443."),
    ("We decided to ship PR 12 on Monday.", "We decided to ship PR 13 on Tuesday."),
    ("On Mondays I pick up the kids at 3 pm.", "On Wednesdays I pick up the kids at 4 pm."),
    ("The shop is closed on Mondays.", "The shop is closed on Tuesdays too."),
    ("The backup runs in the morning.", "The backup runs in the evening."),
    ("Never book his appointments before eleven.", "Never book his appointments on a Friday."),
    ("Never deploy the shop on Fridays.", "Never deploy the shop on Mondays."),
    (
        "Never copy patient images from the clinic to the cloud.",
        "Never copy patient images from the clinic to a laptop.",
    ),
    ("I'll send the sales report to Anna by Friday.", "I'll send the sales report to Boris by Friday."),
]
REPEATED = [
    ("Staging runs on port 8443.", "As I said, staging runs on port 8443."),
    ("Reading group meets on Wednesdays.", "The reading group meets every Wednesday."),
    ("We decided on 3 replicas for the queue.", "We decided on three replicas for the queue."),
    ("Never push to the main branch.", "Seriously, never push to the main branch."),
]


@pytest.fixture(params=["said", "remembered", "noted"])
def standing(request, cortex, workspace):
    def after(*texts):
        if request.param == "said":
            for number, text in enumerate(texts):
                cortex.ingest(script(text, "> Ok.", start=50 * number, session=str(number)))
        elif request.param == "remembered":
            for text in texts:
                cortex.remember(text)
        else:
            workspace.mkdir(exist_ok=True)
            (workspace / "MEMORY.md").write_text("".join(f"- {text}\n" for text in texts))
        found = [one["what"] for one in cortex.facts() + cortex.rules() + cortex.decisions() + cortex.commitments()]
        return [number for number, text in enumerate(texts) if text in found], len(found)

    return after


@pytest.mark.parametrize(("first", "second"), REPLACED)
def test_another_value_replaces(standing, first, second):
    assert standing(first, second) == ([1], 1)


@pytest.mark.parametrize(("first", "second"), BESIDE)
def test_a_second_of_its_sort_stands_beside_the_first(standing, first, second):
    assert standing(first, second) == ([0, 1], 2)


@pytest.mark.parametrize("standing", ["said", "noted"], indirect=True)
@pytest.mark.parametrize(("first", "second"), REPEATED)
def test_a_repeat_adds_nothing(standing, first, second):
    assert standing(first, second) == ([0], 1)


@pytest.mark.parametrize("standing", ["remembered", "noted"], indirect=True)
@pytest.mark.parametrize("text", ["The cluster has {} nodes.", "The kiln fires at {} degrees."])
@pytest.mark.parametrize("amounts", [("two", "three"), (900, 950)])
def test_another_amount_replaces_a_fact_that_no_pattern_knows(standing, text, amounts):
    assert standing(*map(text.format, amounts)) == ([1], 1)


@pytest.mark.parametrize("standing", ["noted"], indirect=True)
@pytest.mark.parametrize(
    "texts",
    [
        ("Code review is optional for hotfixes.", "Code review is mandatory for hotfixes."),
        ("The mail server stands at Hetzner.", "The mail server stands at Hetzner in Falkenstein."),
        ("Run the linter before you commit.", "Don't forget to run the linter before you commit."),
    ],
)
def test_one_word_tells_two_lines_apart(standing, texts):
    assert standing(*texts) == ([0, 1], 2)


@pytest.mark.parametrize("standing", ["said"], indirect=True)
def test_a_decision_for_something_else_is_no_restatement(standing):
    texts = [f"We decided to store the invoice archive files in {place}." for place in ("Postgres", "MinIO")]
    assert 1 in standing(*texts)[0]
