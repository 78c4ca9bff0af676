"""What replaces a memory, what confirms it, and what only looks as if it did."""

import pytest

from tests.talk import at, script

STAGING, WHICH = "Staging runs on port 8443.", "Which port does staging use?"
STAGING_DE, WHICH_DE = "Staging läuft auf Port 8443.", "Auf welchem Port läuft Staging?"
DAY = 24 * 60


def tell(cortex, *lines, day=0, **shared):
    for number, line in enumerate(lines, day):
        cortex.ingest(script(line, "> Understood.", start=DAY * number, session=f"s{number}", **shared))


def verdicts(cortex, prompt, days=5, **options):
    return {item["text"]: item["verdict"] for item in cortex.recall(prompt, as_of=at(days=days), **options).items}


def whats(entries):
    return sorted(entry["what"] for entry in entries)


@pytest.mark.parametrize(
    ("said", "later", "prompt"),
    [
        (STAGING, "The staging database runs on port 5433.", WHICH),
        (STAGING, "The staging database now runs on port 5433.", WHICH),
        (STAGING_DE, "Die Staging-Datenbank läuft auf Port 5433.", WHICH_DE),
        (STAGING_DE, "Die Stagingdatenbank läuft auf Port 5433.", WHICH_DE),
        ("Redis runs on port 6379.", "The test Redis runs on port 6380.", "Which port does Redis run on?"),
        ("The config lives in /etc/acme.", "The nginx config lives in /etc/nginx.", "Where is our config?"),
        (
            "Die Biotonne wird mittwochs abgeholt.",
            "Die Papiertonne wird neuerdings freitags abgeholt.",
            "Wann wird unsere Biotonne abgeholt?",
        ),
        (STAGING, "Don't move staging to port 9443.", WHICH),
        (STAGING, "Staging is not on port 8080.", WHICH),
        (STAGING, "Last year staging ran on port 8080.", WHICH),
        (STAGING, "Staging used to run on port 8080.", WHICH),
        (STAGING, "8443 is still correct for staging.", WHICH),
        (STAGING, "For this session, staging runs on port 9000.", WHICH),
        (STAGING, "Just for this session, use port 9000 for staging.", WHICH),
        (STAGING_DE, "Früher lief Staging auf Port 8080.", WHICH_DE),
        (STAGING_DE, "Stell Staging bitte nicht auf Port 9443 um.", WHICH_DE),
        (STAGING_DE, "Ja, Staging ist weiterhin auf 8443.", WHICH_DE),
        (STAGING_DE, "Nur für diese Sitzung: Staging läuft auf Port 9000.", WHICH_DE),
        ("We use Python 3.12.", "We can't upgrade to Python 3.13 yet.", "Which Python version do we use?"),
        ("We decided to use Postgres for billing.", "We are not switching billing to MySQL.", "Add a billing table"),
        ("Always use pnpm for installing packages.", "Yes, I still want pnpm for packages.", "Install the packages"),
    ],
)
def test_it_stays_in_force(cortex, said, later, prompt):
    tell(cortex, said, later)
    assert verdicts(cortex, prompt).get(said) == "use"


@pytest.mark.parametrize(
    ("said", "later", "prompt"),
    [
        (STAGING, "The staging server runs on port 9443.", WHICH),
        (STAGING, "Staging used to run on port 8443.", WHICH),
        ("ich zahle 390 euro miete", "ich zahle 425 euro miete", "wie viel miete zahle ich?"),
        (STAGING, "Staging is not on port 8443, it is on 9443.", WHICH),
        (STAGING, "Staging used to be on port 8080, now it is on 9000.", WHICH),
        ("The staging database runs on port 5433.", "The database now runs on port 5434.", "staging database port?"),
        ("The database runs on db1.example.com.", "The database runs on db2.example.com.", "Where is our database?"),
        ("Always use yarn instead of npm.", "From now on always use npm instead of yarn.", "Do we use npm or yarn?"),
        ("Always use tabs, not spaces.", "From now on always use spaces, not tabs.", "Do I want tabs or spaces?"),
        ("Nimm immer yarn statt npm.", "Nimm ab jetzt immer npm statt yarn.", "Nehmen wir npm oder yarn?"),
    ],
)
def test_it_gives_way(cortex, said, later, prompt):
    tell(cortex, said)
    assert said in verdicts(cortex, prompt)
    tell(cortex, later, day=1)
    found = verdicts(cortex, prompt)
    assert (said in found, later in found) == (False, True)


@pytest.mark.parametrize(
    ("said", "later"),
    [
        ("Never copy staging to production.", "Never copy production to staging."),
        ("Always lint before testing.", "Always lint before committing."),
    ],
)
def test_two_rules_hold_side_by_side(cortex, said, later):
    tell(cortex, said, later)
    assert whats(cortex.rules()) == sorted((said, later))


def test_the_order_of_a_list_changes_nothing(cortex):
    tell(cortex, "Always run ruff and mypy.", "Always run mypy and ruff.")
    assert whats(cortex.rules(history=True)) == ["Always run ruff and mypy."]


def test_a_short_name_means_the_thing_that_has_it_and_not_a_longer_named_one(cortex):
    tell(cortex, "The API runs on port 8000.", "The admin API runs on port 8001.", "The API now runs on port 9000.")
    assert whats(cortex.facts()) == ["The API now runs on port 9000.", "The admin API runs on port 8001."]


@pytest.mark.parametrize(
    ("said", "later", "prompt", "kept"),
    [
        (
            "The API is on port 8080 and the admin UI is on port 8081.",
            "The API is on port 9090 now.",
            "Which port is the admin UI on?",
            "the admin UI is on port 8081",
        ),
        (
            "Redis läuft auf Port 6380, Postgres auf Port 5433.",
            "Redis läuft jetzt auf Port 6390.",
            "Auf welchem Port läuft Postgres?",
            "Postgres auf Port 5433",
        ),
        ("We use Python 3.12 and Node 20.", "We use Node 22 now.", "Which Python do we use?", "We use Python 3.12"),
    ],
)
def test_of_two_facts_in_a_sentence_one_changes_and_the_other_stays(cortex, said, later, prompt, kept):
    tell(cortex, said, later)
    assert (whats(cortex.facts()), verdicts(cortex, prompt).get(kept)) == (sorted((kept, later)), "use")


@pytest.mark.parametrize(
    "said",
    [
        "The NAS is at 192.168.1.20, port 5000.",
        "The proxy listens on port 80 and port 443.",
        "Staging runs on port 8443, not 8080.",
        "Redis runs on port 6380, previously on port 6379.",
        "Our office is at 14 Mill Lane, room 12.",
        "The exam is on May 13 and June 14.",
    ],
)
def test_one_fact_with_two_values_stays_whole(cortex, said):
    tell(cortex, said)
    assert whats(cortex.facts()) == [said]


def test_what_is_said_for_a_session_holds_there(cortex):
    tell(cortex, STAGING, said := "For this session, staging runs on port 9000.")
    assert [text for text, verdict in verdicts(cortex, WHICH, session="s1").items() if verdict == "use"] == [said]


def test_what_is_said_in_one_project_neither_changes_nor_reaches_another(cortex):
    tell(cortex, STAGING, cwd="/srv/shop")
    tell(cortex, "Staging runs on port 9443.", "I changed the staging port to 7000.", day=1, cwd="/srv/blog")
    found = verdicts(cortex, WHICH, cwd="/srv/shop")
    assert (found.get(STAGING), "9443" in str(found), "I changed" in str(found)) == ("use", False, False)


def test_the_same_fact_in_two_projects_holds_in_both(cortex):
    tell(cortex, STAGING, cwd="/srv/shop")
    tell(cortex, STAGING, day=1, cwd="/srv/blog")
    assert verdicts(cortex, WHICH, cwd="/srv/blog") == {STAGING: "use"}


def test_a_fact_opens_no_thread_that_would_outlast_its_correction(cortex):
    tell(cortex, STAGING)
    cortex.edit("f1", "Staging runs on port 8444.")
    assert (cortex.threads(), list(verdicts(cortex, WHICH))) == ([], ["Staging runs on port 8444."])


CHECK, CHECK_DE = "> Before I do: does staging still run on port 8443?", "> Läuft Staging noch auf Port 8443?"


@pytest.mark.parametrize(
    ("said", "talk", "in_force"),
    [
        (STAGING, [CHECK, "Yes."], STAGING),
        (STAGING, [CHECK, "No change."], STAGING),
        (STAGING, [CHECK, "No, it's still 8443."], STAGING),
        (STAGING, [CHECK, "Yes, still correct."], STAGING),
        (STAGING, [CHECK, "No, it's 9443 now."], "Staging runs on port 9443."),
        (STAGING, ["Correction: 9443, not 8443."], "Staging runs on port 9443."),
        (STAGING, ["8443 is still correct for staging."], STAGING),
        (STAGING_DE, [CHECK_DE, "Ja."], STAGING_DE),
        (STAGING_DE, [CHECK_DE, "Nein, 9443."], "Staging läuft auf Port 9443."),
        (STAGING_DE, ["Korrektur: 9443 statt 8443."], "Staging läuft auf Port 9443."),
    ],
)
def test_a_stale_fact_is_confirmed_or_put_right_in_a_few_words(cortex, said, talk, in_force):
    tell(cortex, said)
    prompt = WHICH if said == STAGING else WHICH_DE
    assert verdicts(cortex, prompt, 60) == {said: "verify_first"}
    cortex.ingest(script(*talk, "> Thanks.", start=60 * DAY, session="later"))
    assert verdicts(cortex, prompt, 61).get(in_force) == "use"
    assert (whats(cortex.facts()), cortex.rules(), cortex.decisions()) == ([in_force], [], [])


@pytest.mark.parametrize(
    "said", ["Remember that the VPN gateway is 10.8.0.1.", "Merk dir: Staging läuft auf Port 8443."]
)
def test_a_value_to_remember_is_a_fact(cortex, said):
    tell(cortex, said)
    assert (whats(cortex.facts()), cortex.rules()) == ([said], [])


@pytest.mark.parametrize(
    ("said", "later", "prompt"),
    [
        ("Priya owns the iOS release.", "Tom has taken over the Android release.", "Who owns the iOS release?"),
        ("Worker 1 runs on host kestrel.", "Worker 2 runs on host osprey.", "Which host does worker 1 run on?"),
        (
            "Das Timeout für den Import ist 90 Sekunden.",
            "Das Timeout für den Export haben wir auf 300 Sekunden erhöht.",
            "Wie lang ist das Timeout für den Import?",
        ),
        ("The staging database runs on port 5433.", "Staging now runs on port 9443.", "staging database port?"),
        ("The rent is 940 euros.", "The landlord wanted a rent of 990 euros, but I said no.", "What is our rent?"),
        ("Lena hat montags Ballett.", "Nur diese Woche hat Lena am Mittwoch Ballett.", "Wann hat Lena Ballett?"),
        (
            "Always use ruff for linting and black for formatting.",
            "From now on use yapf for formatting instead of black.",
            "What do we use for linting?",
        ),
    ],
)
def test_it_is_still_offered(cortex, said, later, prompt):
    tell(cortex, said, later)
    assert said in verdicts(cortex, prompt)


@pytest.mark.parametrize("later", ["I'm not allergic to peanuts.", "I'm allergic to peanuts."])
def test_what_two_people_say_of_themselves_stands_side_by_side(cortex, later):
    tell(cortex, said := "I'm allergic to peanuts.", sender="ann")
    tell(cortex, later, day=1, sender="bob")
    assert sorted((fact["who"], fact["what"]) for fact in cortex.facts()) == [("ann", said), ("bob", later)]
    assert verdicts(cortex, "Is Ann allergic to peanuts?").get(said) == "use"


def test_a_plain_no_to_the_agents_check_takes_the_items_place(cortex):
    tell(cortex, "Priya owns the iOS release.")
    cortex.ingest(script("> Does Priya still own the iOS release?", "No, Tom does.", start=DAY, session="later"))
    assert whats(cortex.facts()) == ["Does Priya still own the iOS release? No, Tom does."]


@pytest.mark.parametrize(
    "talk",
    [
        ["> Does staging still crash when it runs on port 8443?", "No."],
        ["> Is staging on port 8443 still down?", "No, 200 now."],
        [CHECK, "No clue, sorry."],
        ["> How many rows should I fetch?", "Sorry, 9000, not 8443."],
        ["9000, not 8443."],
    ],
)
def test_words_that_may_be_about_something_else_change_no_fact(cortex, talk):
    tell(cortex, STAGING, "Thanks.")
    cortex.ingest(script(*talk, start=5 * DAY, session="later"))
    assert whats(cortex.facts()) == [STAGING]


@pytest.mark.parametrize("answer", ["No, see PR 1234.", "No, it went up by 50.", "No, not since 2024."])
def test_a_number_in_an_answer_need_not_be_the_new_value(cortex, answer):
    tell(cortex, STAGING)
    cortex.ingest(script(CHECK, answer, start=DAY, session="later"))
    assert whats(cortex.facts()) == [f"{CHECK[2:]} {answer}"]


def test_a_sign_off_limits_no_fact_to_the_session(cortex):
    tell(cortex, said := "Thanks for today, and note that the NAS is at 192.168.1.20.")
    assert [(fact["what"], fact["scope"]) for fact in cortex.facts()] == [(said, "agent")]


def test_a_second_fact_keeps_its_own_article(cortex):
    tell(cortex, "The rent is 940 and the deposit is 1,880.")
    assert whats(cortex.facts()) == ["The rent is 940", "the deposit is 1,880"]


def test_reinstate_overrules_what_recall_takes_for_a_change_but_no_later_one(cortex):
    tell(cortex, STAGING, "Staging used to run on port 8443.")
    assert STAGING not in verdicts(cortex, WHICH)
    cortex.reinstate("f1")
    assert verdicts(cortex, WHICH).get(STAGING) == "use"
    tell(cortex, "Staging used to run on port 8443, I said.", "Staging is not on port 8443, it is on 9443.", day=2)
    assert STAGING not in verdicts(cortex, WHICH)


def test_a_persons_later_word_outranks_a_global_fact(cortex):
    cortex.remember(STAGING, shared=True)
    cortex.ingest([{"role": "user", "content": (later := "Staging runs on port 9443 now.")}])
    assert [item["text"] for item in cortex.recall(WHICH).items] == [later]
