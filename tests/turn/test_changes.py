import pytest

from tests.talk import at, script

SOON = at(days=30)


def tell(cortex, *lines, start=0):
    for number, line in enumerate(lines, start):
        cortex.ingest(script(line, "> Okay.", start=10 * number, session=f"s{number}"))


def recalled(cortex, prompt):
    return [item["text"] for item in cortex.recall(prompt, as_of=SOON).items]


def bury(cortex, start):
    lines = (f"{'> ' * (n % 2)}row{n} of sheet{n % 97} reads fine" for n in range(3000))
    cortex.ingest(script(*lines, start=start, session=f"filler{start}"))


@pytest.mark.parametrize(
    ("old", "new", "prompt", "value"),
    [
        (
            "Choir practice is on Mondays at 19:00.",
            "choir practice at 20:00 from here on",
            "when is choir practice?",
            "19",
        ),
        ("Die Fassade wird ockergelb.", "Die Fassade wird doch grün.", "Bestell Farbe für die Fassade", "ocker"),
    ],
)
def test_a_later_word_outdates(cortex, old, new, prompt, value):
    tell(cortex, old)
    assert value in str(recalled(cortex, prompt))
    tell(cortex, new, start=5)
    assert recalled(cortex, prompt) == [new]


@pytest.mark.parametrize(
    ("said", "later", "prompt"),
    [
        ("Ida's piano lesson is on Tuesdays.", "Ben's swimming lesson is on Fridays.", "when is Ida's piano lesson?"),
        ("The staging database is on port 5433.", "The staging database is backed up nightly, too.", "staging port?"),
        ("Die Chorprobe ist montags um 19 Uhr.", "Vielleicht verlegen wir die Chorprobe mal.", "Wann ist Chorprobe?"),
        ("The standup is at 9:15.", "Should the standup be at 10:00?", "when is our standup?"),
    ],
)
def test_a_look_alike_an_addition_a_musing_or_a_question_outdates_nothing(cortex, said, later, prompt):
    tell(cortex, said, later)
    assert said in recalled(cortex, prompt)


@pytest.mark.parametrize("new", ["Ida had marzipan at school today.", "Ida tolerates marzipan now."])
def test_what_may_have_changed_comes_with_a_caution_and_after_the_later_words(cortex, new):
    tell(cortex, "lol, marzipan gives Ida hives", new)
    text = cortex.recall("order a marzipan cake for Ida", as_of=SOON).text
    later, earlier = (line for line in text.splitlines() if line.startswith("<item"))
    assert (new in later, "caution" in later) == (True, False)
    assert ("hives" in earlier, 'caution="later words may have changed this"' in earlier) == (True, True)


def test_a_bare_correction_says_what_it_corrects(cortex):
    cortex.ingest(script("the hall seats 80 guests in 2 rooms", "> Noted.", "sorry, I meant 120", "> Okay."))
    found = cortex.recall("plan the seating for our guests in the hall", as_of=SOON)
    assert [item["text"] for item in found.items] == ["sorry, I meant 120"]
    assert 'corrects="the hall seats 80 guests in 2 rooms"' in found.text


def test_a_memory_and_its_change_are_found_thousands_of_messages_later(cortex):
    tell(cortex, "Choir practice is on Mondays at 19:00.")
    cortex.remember("The boiler is serviced by Kettner")
    bury(cortex, 100)
    assert recalled(cortex, "when is choir practice?") == ["Choir practice is on Mondays at 19:00."]
    tell(cortex, "choir practice at 20:00 from here on", start=400)
    bury(cortex, 5000)
    assert recalled(cortex, "when is choir practice?") == ["choir practice at 20:00 from here on"]
    assert recalled(cortex, "write to the people who look after our boiler") == ["The boiler is serviced by Kettner"]


def test_a_complaint_comes_with_the_news_that_it_was_dealt_with(cortex):
    cortex.ingest(script("The invoice export is broken since the update, it drops the VAT column.", "> I'll look."))
    cortex.ingest(script("The invoice export is fixed, thanks.", start=5))
    assert 'status="closed"' in cortex.recall("add a VAT column to our report", as_of=SOON).text


@pytest.mark.parametrize(
    ("old", "new", "prompt"),
    [
        ("The ferry tickets are sold by Nordlys.", "The ferry tickets are sold by Kvitnes.", "get us ferry tickets"),
        ("Marit approves the travel claims.", "Joachim approves the travel claims.", "who approves our travel claims?"),
        ("Die Leihfrist beträgt 14 Tage.", "Die Leihfrist beträgt 28 Tage.", "Wie lang ist unsere Leihfrist?"),
    ],
)
def test_the_same_sentence_with_another_value_outdates(cortex, old, new, prompt):
    tell(cortex, old, "lovely weather out here", "the printer needs toner", new)
    found = str(recalled(cortex, prompt))
    assert (new.rstrip(".") in found, old.rstrip(".") in found) == (True, False)


@pytest.mark.parametrize(
    ("said", "later", "prompt"),
    [
        ("Rufus gets 120 grams of pellets a day.", "Olive gets 90 grams of pellets a day.", "pellets for my Rufus?"),
        ("Jonte is allergic to walnuts.", "Jonte is allergic to shrimp.", "what is my Jonte allergic to?"),
        ("Jonte verträgt keine Walnüsse.", "Jonte verträgt keine Garnelen.", "Was verträgt unser Jonte nicht?"),
    ],
)
def test_the_same_sentence_of_another_subject_or_another_denial_outdates_nothing(cortex, said, later, prompt):
    tell(cortex, said, "lovely weather out here", "the printer needs toner", later)
    assert said.rstrip(".") in str(recalled(cortex, prompt))


def test_a_change_is_found_among_later_messages_that_share_one_word_with_the_memory(cortex):
    tell(cortex, "Choir practice is on Mondays at 19:00.", "choir practice at 20:00 from here on")
    bury(cortex, 100)
    tell(cortex, *(f"piano practice went well, piece{n} and etude{n} sit nicely" for n in range(20)), start=400)
    assert "19:00" not in str(recalled(cortex, "what time does the choir meet on Mondays?"))


@pytest.mark.parametrize(
    ("said", "later", "reply"),
    [
        ("Staging runs on port 8443 behind Caddy", "Write a health check for staging", "It calls port 8443 via Caddy."),
        ("Invoices go to Mara at Nordlicht Accounting", "send the March invoices", "Sent to Mara at Nordlicht."),
        ("Ida is allergic to hazelnuts", "find a cake recipe for Ida", "Lemon, as Ida is allergic to hazelnuts."),
        ("Die Backups liegen auf dem NAS in Kassel", "Prüf bitte die Backups", "Auf dem NAS in Kassel fehlt nichts."),
        ("We use pnpm for the webshop packages", "now add lodash to the webshop", "Added to the packages with pnpm."),
        ("Choir practice is on Mondays in the Lindensaal", "put choir practice in my calendar", "Added: Lindensaal."),
    ],
)
def test_a_memory_that_the_agent_has_put_to_use_still_holds(cortex, said, later, reply):
    tell(cortex, said, "lovely weather out here")
    cortex.ingest(script(later, f"> {reply}", start=50, session="later"))
    found = cortex.recall(f"{later} again", as_of=SOON)
    assert (said in found.text, "caution=" in found.text) == (True, False)


def test_a_reply_that_names_the_old_value_does_not_hide_a_change(cortex):
    tell(cortex, "Choir practice is on Mondays at 19:00 in the Lindensaal.", "lovely weather out here")
    cortex.ingest(script("choir practice at 20:00 from here on", "> Lindensaal, 20:00 for 19:00.", start=50))
    assert "19:00" not in str(recalled(cortex, "when is choir practice?"))
