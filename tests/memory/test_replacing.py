"""The newer word holds: whatever kind it is filed under, in whatever order it is read, and only if it may."""

import pytest

from tests.talk import at, script

DAY = 24 * 60
ALPHA, BETA = "From now on the deploy host is alpha.example.org.", "The deploy host is beta.example.org."
OLD_PORT, NEW_PORT = "Staging runs on port 8443.", "Staging runs on port 9443."


def say(cortex, text, day, **shared):
    cortex.ingest(script(text, "> Noted.", start=day * DAY, session=f"day {day}", **shared))


def in_force(cortex):
    return sorted(one["what"] for one in (*cortex.facts(), *cortex.rules(), *cortex.decisions()))


def recalled(cortex, prompt, day=10):
    return {item["text"]: item["verdict"] for item in cortex.recall(prompt, as_of=at(days=day)).items}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD_PORT, NEW_PORT),
        ("We decided to use MySQL for billing.", "We decided to use Postgres for billing."),
        ("Always squash commits before merging.", "Never squash commits before merging."),
        ("Die Miete beträgt 900 Euro.", "Die Miete beträgt jetzt 950 Euro."),
    ],
)
def test_history_that_is_read_late_gives_way(cortex, old, new):
    say(cortex, new, 9)
    say(cortex, old, 1)
    for _ in range(2):
        assert in_force(cortex) == [new]
        assert old not in cortex.brief(as_of=at(days=10))
        cortex.rebuild()


def test_late_history_on_another_matter_stands(cortex):
    say(cortex, NEW_PORT, 9)
    say(cortex, "Production runs on port 8443.", 1)
    assert len(in_force(cortex)) == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ALPHA, BETA),
        (BETA, ALPHA),
        (ALPHA, ALPHA.replace("alpha", "beta")),
        ("We decided that staging runs on port 8443.", "Staging now runs on port 9443."),
        ("Ab sofort läuft Staging auf Port 8443.", "Staging läuft jetzt auf Port 9443."),
        ("Die Müllabfuhr kommt ab jetzt jeden Donnerstag.", "Die Müllabfuhr kommt jeden Freitag."),
    ],
)
def test_a_new_value_replaces_the_old_in_every_kind_until_it_is_dismissed(cortex, old, new):
    say(cortex, old, 1)
    before = in_force(cortex)
    say(cortex, new, 2)
    assert in_force(cortex) == [new]
    assert old not in cortex.brief(as_of=at(days=3))
    cortex.dismiss((cortex.facts() or cortex.rules() or cortex.decisions())[0]["id"])
    assert in_force(cortex) == before


def test_what_is_remembered_by_command_replaces_a_rule_too(cortex):
    say(cortex, ALPHA, 1)
    cortex.remember(BETA)
    assert in_force(cortex) == [BETA]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ALPHA, "The backup host is beta.example.org."),
        (ALPHA, "The deploy host is beta.example.org for this session."),
        ("From now on the deploy host is alpha.example.org and you always tag the release.", BETA),
        ("From now on the upload limit is 50 MB.", "The upload is 80 MB."),
        ("We decided that staging runs on port 9443.", OLD_PORT),
        ("From now on the staging port is 8080, and never deploy on Fridays.", "The staging port is now 9090."),
        ("From now on the deploy window is 14:00 and you must always ask me first.", "The deploy window is now 16:00."),
        ("The tests are in tests/unit.", "From now on always test in ci/docker."),
        ("The rent is 900 euros.", "We decided the rent should be 950 euros."),
        ("Always check /var/log/app.log.", "Always check /var/log/db.log."),
    ],
)
def test_another_matter_or_a_mere_report_replaces_nothing(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 2)
    assert old in in_force(cortex)


def test_another_folders_fact_replaces_no_rule(cortex):
    say(cortex, ALPHA, 1, cwd="/srv/shop")
    say(cortex, BETA, 2, cwd="/srv/blog")
    assert in_force(cortex) == [ALPHA, BETA]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We decided that the timeout is 30 seconds.", "The timeout is now 60 seconds."),
        ("Ab sofort ist der Port 8080.", "Der Port ist jetzt 9090."),
        (BETA, ALPHA),
    ],
)
def test_forgetting_what_was_replaced_leaves_its_heir_of_another_kind(cortex, old, new):
    say(cortex, old, 1)
    first, *_ = [*cortex.facts(), *cortex.rules(), *cortex.decisions()]
    say(cortex, new, 2)
    assert in_force(cortex) == [new]
    cortex.forget(first["id"])
    assert in_force(cortex) == [new]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Die Miete beträgt 900 Euro.", "Die Miete beträgt jetzt 950 Euro."),
        ("We decided to use Postgres for billing.", "We decided to use MySQL instead of Postgres for billing."),
    ],
)
def test_a_guests_change_holds_once_the_owner_says_it(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 2, owner=False)
    assert old in in_force(cortex)
    say(cortex, new, 3)
    assert in_force(cortex) == [new]


def test_a_guests_repeat_does_not_outdate_the_owners_late_history(cortex):
    say(cortex, OLD_PORT, 0)
    say(cortex, OLD_PORT, 10, owner=False)
    say(cortex, NEW_PORT, 5)
    assert NEW_PORT in in_force(cortex)


def test_a_guest_does_not_overrule_the_owner(cortex):
    say(cortex, OLD_PORT, 1)
    say(cortex, "Staging now runs on port 9443.", 2, owner=False)
    assert recalled(cortex, "Which port does staging use?") == {
        OLD_PORT: "use",
        "Staging now runs on port 9443.": "weak_context",
    }


@pytest.mark.parametrize("shared", [{"owner": False}, {"owner": False, "chat": "group"}])
def test_a_guest_may_correct_a_guest(cortex, shared):
    cortex.ingest(script(OLD_PORT, "> Noted.", NEW_PORT, "> Noted.", **shared))
    assert in_force(cortex) == [NEW_PORT]


def test_a_dismissed_replacement_has_renewed_nothing(cortex):
    say(cortex, OLD_PORT, 0)
    say(cortex, NEW_PORT, 55)
    cortex.dismiss("f2")
    for _ in range(2):
        assert recalled(cortex, "Which port does staging use?", 60) == {OLD_PORT: "verify_first"}
        cortex.rebuild()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Staging runs on port 443.", "Staging now runs on 3 nodes."),
        ("Staging runs on port 443.", "Staging now runs 3 workers."),
        ("The rent is 1200 euros.", "The rent is now 50 euros higher."),
        ("Staging runs on port 443.", "Staging now costs 40 euros a month."),
        ("The standup is at 9:15.", "The standup has moved to room 4."),
        ("The standup is at 9:15.", "The standup is 10 minutes."),
        ("Our rent is 900 euros.", "Our rent is now due on the 3rd."),
        ("The database is on Postgres 15.", "The database is now 40 GB."),
        ("The API runs on port 8080.", "The API is now limited to 1000 requests per minute."),
        ("The backup runs at 02:00.", "The backup is now kept for 30 days."),
        ("Die Miete beträgt 900 Euro.", "Die Miete ist jetzt am 3. fällig."),
        ("Der Server hat 64 GB RAM.", "Der Server steht jetzt in Raum 12."),
    ],
)
def test_news_of_another_property_replaces_nothing(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 2)
    assert in_force(cortex) == sorted((old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Staging runs on port 8443.", "Staging has moved to 9443."),
        ("Our rent is 950 euros.", "Our rent has gone up to €1020."),
        ("The standup is at 9:15.", "The standup has moved to 10am."),
        ("The logs are kept for 30 days.", "The logs are now kept for 72 hours."),
        ("The session timeout is 15.", "The session timeout is now 30 minutes."),
        ("The rent is 900 euros.", "The rent is now 950 including heating."),
        ("My weight is 180 lbs.", "My weight is now 172 pounds."),
        ("Our rent is 950 pounds.", "Our rent is now £1020."),
        ("The deadline is 2027-03-15.", "The deadline is now April 2."),
        ("My address is 12 Baker Street.", "My address is now 48 Elm Road."),
        ("The database is Postgres 14.", "The database is now MySQL 8."),
        ("Das Daily ist um 9 Uhr.", "Das Daily ist jetzt um 10:15."),
    ],
)
def test_the_same_property_may_be_put_in_another_way(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 2)
    assert in_force(cortex) == [new]


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("Always use npm for installing packages.", "From now on use pnpm for installing packages, not npm.", True),
        ("Always send invoices as PDF.", "From now on send invoices as XML, not PDF.", True),
        ("Always deploy on Mondays.", "From now on deploy on Tuesdays, not Mondays.", True),
        ("Antworte immer auf Englisch.", "Ab jetzt antworte immer auf Deutsch, nicht auf Englisch.", True),
        ("Always tag releases.", "From now on for hotfix releases, no tag.", False),
        ("Always use npm for the website.", "From now on use pnpm for the API, not npm.", False),
        ("Always indent with tabs.", "From now on indent Python with spaces, not tabs.", False),
    ],
)
def test_a_rule_that_refuses_part_of_another_is_no_repeat(cortex, old, new, replaces):
    say(cortex, old, 1)
    say(cortex, new, 2)
    assert in_force(cortex) == sorted([new] if replaces else [old, new])


@pytest.mark.parametrize("lead", ["I'm not sure", "I don't remember whether", "I don't think"])
def test_a_doubt_hides_no_fact(cortex, lead):
    say(cortex, OLD_PORT, 1)
    say(cortex, f"{lead} staging runs on port 8443.", 2)
    assert OLD_PORT in recalled(cortex, "Which port does staging use?")


def test_a_doubt_about_something_else_does_not_undo_a_change(cortex):
    say(cortex, decided := "We decided to use Redis for the cache.", 1)
    say(cortex, "Redis is gone from the cache, check whether anything still imports it.", 2)
    assert decided not in recalled(cortex, "What do we use for the cache?")


def test_questions_undo_no_renewal(cortex):
    say(cortex, OLD_PORT, 1)
    say(cortex, "The firewall lets staging through on 8443 fine.", 55)
    for day in range(56, 60):
        say(cortex, "Is staging still on port 8443?", day)
    assert recalled(cortex, "Which port does staging use?", 60)[OLD_PORT] == "use"
