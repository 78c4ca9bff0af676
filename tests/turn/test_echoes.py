"""What a person has corrected does not come back as a quotation of another time that they said it."""

import pytest

from cortexd import CortexError
from cortexd.cortex import face_of
from tests.talk import at, script

DAY = 24 * 60
PORT, NEW_PORT, ON_THE_PORT = "Staging runs on port 8443.", "Staging runs on port 9443.", "open our staging port"
MYSQL, POSTGRES = "We decided to use MySQL for billing.", "We decided to use Postgres for billing."
ON_BILLING = "add a table to our billing database"
ALWAYS, NEVER = "Always squash commits before merging.", "Never squash commits before merging."
PRINTER, ON_PRINTING = "oh and for printing use the kyocera upstairs, 10.0.0.17, set that up", "print on our kyocera"
KINDS = {"f": "fact", "d": "decision", "r": "rule"}


def say(cortex, *texts, day=0):
    for number, text in enumerate(texts, day):
        cortex.ingest(script(text, "> Okay.", start=number * DAY, session=f"day {number}"))


def recalled(cortex, prompt):
    return [item["text"] for item in cortex.recall(prompt, as_of=at(days=30)).items]


@pytest.mark.parametrize("correction", ["say", "remember", "edit", "dismiss"])
@pytest.mark.parametrize(
    ("said", "new", "prompt"),
    [
        ([PORT, PORT], NEW_PORT, ON_THE_PORT),
        ([MYSQL, "As I said, we use MySQL for billing."], POSTGRES, ON_BILLING),
        ([ALWAYS, f"Remember, {ALWAYS.lower()}"], NEVER, "merge my commits"),
        (["Die Miete beträgt 900 Euro."] * 2, "Die Miete beträgt 950 Euro.", "Überweise meine Miete."),
        pytest.param([PORT] * 16, NEW_PORT, ON_THE_PORT, id="more often than sources are kept"),
    ],
)
def test_a_repeat_falls_with_its_item(cortex, said, new, prompt, correction):
    say(cortex, *said)
    (item,) = (*cortex.facts(), *cortex.decisions(), *cortex.rules())
    assert recalled(cortex, prompt)
    {
        "say": lambda: say(cortex, new, day=20),
        "remember": lambda: cortex.remember(new, kind=KINDS[item["id"][0]]),
        "edit": lambda: cortex.edit(item["id"], new),
        "dismiss": lambda: [cortex.dismiss(one["id"]) for one in (item, *cortex.threads(history=True))],
    }[correction]()
    assert recalled(cortex, prompt) == [new] * (correction != "dismiss")


def test_a_repeat_is_not_offered_beside_its_item(cortex):
    say(cortex, MYSQL, "As I said, we use MySQL for billing.")
    assert recalled(cortex, ON_BILLING) == [MYSQL]


def test_the_rest_of_a_repeating_message_is_still_quoted(cortex):
    say(cortex, PORT, f"{PORT} Ugh, that certificate keeps confusing the auditors")
    cortex.edit("f1", NEW_PORT)
    assert recalled(cortex, "what did I say about the certificate and the auditors?")[0].startswith("Ugh")


@pytest.mark.parametrize(
    ("mention", "stays"),
    [
        ("had to put staging and its port 8443 into the nginx config, ugh", False),
        ("had to put the staging port into the config, ugh", True),
    ],
)
def test_a_mention_that_was_not_taken_for_a_repeat_falls_if_it_has_the_old_value(cortex, mention, stays):
    say(cortex, mention, PORT)
    prompt = "is our staging port in the config?"
    assert mention in recalled(cortex, prompt)
    cortex.edit("f1", NEW_PORT)
    assert (mention in recalled(cortex, prompt)) is stays
    lines = cortex.recall(prompt).text.splitlines()
    assert [("thread" in line, "caution=" in line) for line in lines if "8443" in line] == [(True, True)] * (not stays)


def test_the_old_value_said_after_the_change_is_no_echo(cortex):
    say(cortex, PORT, NEW_PORT, "put staging and its port 8443 into the nginx config")
    assert "nginx" in " ".join(recalled(cortex, "is our staging port in the nginx config?"))


def test_remember_outdates_what_was_only_quoted(cortex):
    say(cortex, PRINTER)
    assert PRINTER in recalled(cortex, ON_PRINTING)
    item = cortex.remember("The kyocera is now at 10.0.0.44.")
    found = cortex.recall(ON_PRINTING)
    assert ("10.0.0.44" in found.text, "10.0.0.17" in found.text) == (True, False)
    assert f"{item['id']} has replaced it" in [one["reason"] for one in found.proof["candidates"]]


@pytest.mark.parametrize("limit", [{"session": "s9"}, {"project": "/srv/shop"}])
def test_what_is_remembered_for_one_place_outdates_nothing_elsewhere(cortex, limit):
    say(cortex, PRINTER)
    cortex.remember("The kyocera is now at 10.0.0.44.", **limit)
    assert PRINTER in recalled(cortex, ON_PRINTING)


def test_a_quotation_can_be_dismissed_and_reinstated(cortex):
    say(cortex, PRINTER)
    assert cortex.dismiss("m1")["status"] == "dismissed"
    for _ in range(2):
        found = cortex.recall(ON_PRINTING)
        assert (found.text, {one["verdict"] for one in found.proof["candidates"]}) == ("", {"never"})
        assert cortex.why("m1")["status"] == cortex.search("kyocera", kinds=["message"])[0].status == "dismissed"
        cortex.rebuild()
    with pytest.raises(CortexError, match="dismissed already"):
        cortex.dismiss("m1")
    cortex.reinstate("m1")
    assert PRINTER in recalled(cortex, ON_PRINTING)
    assert [step["what"] for step in cortex.why("m1")["history"]] == ["by command: dismiss", "by command: reinstate"]


def test_a_dismissed_message_changes_nothing_and_keeps_its_items(cortex):
    say(cortex, f"{PORT} {PRINTER}", "ugh they moved the kyocera, use 10.0.0.44 instead for printing")
    assert "10.0.0.17" not in " ".join(recalled(cortex, ON_PRINTING))
    cortex.dismiss("m3")
    assert "10.0.0.17" in " ".join(recalled(cortex, ON_PRINTING))
    cortex.dismiss("m1")
    assert recalled(cortex, ON_THE_PORT) == [PORT]


def test_only_a_person_dismisses_a_message_and_not_one_that_is_held(cortex):
    say(cortex, PRINTER)
    with pytest.raises(CortexError, match="only a person"):
        face_of(cortex._asker, "assistant").dismiss("m1")
    cortex.ingest([{"content": "Off the record: I broke the printer."}])
    with pytest.raises(CortexError, match="never quotes m3"):
        cortex.dismiss("m3")
    with pytest.raises(CortexError, match="no message m9"):
        cortex.dismiss("m9")


def test_a_promise_that_was_made_twice_is_not_quoted_once_it_is_kept(cortex):
    say(cortex, *["I'll send the quarterly report to Anna by 30 June."] * 2)
    cortex.close("c1")
    assert recalled(cortex, "what about my quarterly report for Anna?") == []


@pytest.mark.parametrize(
    ("fact", "other", "new", "prompt"),
    [
        (PORT, "had to put grafana on port 8443 where it runs fine, ugh", NEW_PORT, "which port is our grafana on?"),
        (
            "The API timeout is 30 seconds.",
            "Investigate why the export hits the API timeout after 30 seconds",
            "The API timeout is 60 seconds.",
            "why does our export hit the API timeout?",
        ),
    ],
)
def test_what_has_the_old_value_and_is_about_something_else_stays(cortex, fact, other, new, prompt):
    say(cortex, fact, other)
    cortex.edit("f1", new)
    assert other in recalled(cortex, prompt)


def test_what_follows_a_repeated_promise_is_still_quoted(cortex):
    promise, wish = "I'll send the report to Kim by Friday.", "Kim wants the report printed in colour, double sided"
    say(cortex, promise, f"{promise} {wish}")
    cortex.close("c1")
    assert wish in recalled(cortex, "how does Kim want the report printed?")


def test_a_second_rule_by_command_hides_no_first(cortex):
    say(cortex, tests := "Always run the tests before pushing.")
    cortex.remember("Always run the linter before pushing.", kind="rule")
    assert tests in recalled(cortex, "what should I run before pushing?")


def test_the_same_words_of_two_people_are_both_offered(cortex):
    entry = {"type": "fact", "content": "Is allergic to peanuts.", "confidence": 0.9, "date": "2026-03-02"}
    cortex.ingest([entry | {"subject": name} for name in ("Anna", "Tom")])
    block = cortex.recall("Who of my friends is allergic to peanuts?", as_of=at(days=1)).text
    assert ('about="Anna"' in block, 'about="Tom"' in block) == (True, True)


def test_a_repeat_that_adds_something_is_quoted(cortex):
    say(
        cortex,
        "Always run the tests before pushing.",
        more := "Always run the tests before pushing, with the race flag.",
    )
    assert more in recalled(cortex, "what should I run before pushing?")


@pytest.mark.parametrize("other", [{"cwd": "/srv/blog"}, {"sender": "tom"}])
def test_a_change_of_anothers_fact_hides_no_quotation(cortex, other):
    own, mention = {"cwd": "/srv/shop", "sender": "mara"}, "had to put staging and its port 8443 into the config, ugh"
    for day, (text, place) in enumerate(((mention, own), (PORT, own | other))):
        cortex.ingest(script(text, start=day * DAY, session=str(day), **place))
    cortex.ingest(script(NEW_PORT, start=2 * DAY, session="2", **own | other))
    found = cortex.recall("is our staging port in the config?", cwd="/srv/shop", as_of=at(days=3))
    reasons = {one["id"]: one["reason"] for one in found.proof["candidates"]}
    assert reasons["m1"] != "f2 has replaced it"
