from cortexd.turn.repeats import Repeats
from tests.talk import at, script


def admitted(*texts):
    repeats = Repeats()
    return [repeats.admits(text.split()) for text in texts]


def test_a_third_look_alike_is_left_out():
    texts = (f"{lead} the staging seed data is stale again" for lead in ("ugh", "so", "well"))
    assert admitted(*texts, "the invoices are late") == [True, True, False, True]


def test_other_numbers_and_short_texts_are_no_repeats():
    assert all(admitted(*(f"the backup of the photo server starts at {hour}" for hour in (1, 2, 3))))
    assert all(admitted(*(f"jonte is allergic to {food}" for food in ("walnuts", "shrimp", "celery"))))


def test_what_is_said_daily_does_not_fill_the_block(cortex):
    for day, lead in enumerate(("ugh", "sigh", "argh", "meh", "grr", "oof", "blah", "gah")):
        said = f"{lead} the staging seed data looks stale to me and half the demo accounts look odd"
        cortex.ingest(script(said, "> Okay.", start=1440 * day, session=f"s{day}"))
    found = cortex.recall("what about our staging seed data and the demo accounts?", as_of=at(days=9))
    assert 1 <= sum(item["kind"] == "message" for item in found.items) <= 2
