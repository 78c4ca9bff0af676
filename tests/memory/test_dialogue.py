"""Conversations as people hold them: nothing is announced, and much is in the turn before."""

import pytest

from cortexd import Cortex
from cortexd.settings import Settings
from tests.talk import at, json_file, script

FAULT = "the invoice export times out for large accounts"
OFFER = "> I could stream the rows as they are read. Want me to do that?"
OPTIONS = "> Two options:\n\nA) Stream the rows as CSV\nB) Page the query in batches"
FIXED = "> Done. The export now streams, and all tests pass."
OTHER = "unrelated, the signup page crashes on Safari"
DAY = 24 * 60


def titles(cortex):
    return {thread["title"]: thread["status"] for thread in cortex.threads(history=True)}


def statuses(cortex):
    return [thread["status"] for thread in sorted(cortex.threads(history=True), key=lambda thread: thread["created"])]


def decided(cortex):
    return [decision["what"] for decision in cortex.decisions()]


def waiting(cortex):
    return [thread["waiting_for"] for thread in cortex.threads(history=True) if thread["waiting_for"]]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (FAULT, "invoice export times out for large accounts"),
        ("hey, can you set up a nightly backup for the wiki?", "set up a nightly backup for the wiki"),
        ("kannst du mal die Rechnungsvorlage überarbeiten", "Rechnungsvorlage überarbeiten"),
        ("```\nTraceback (most recent call last):\nKeyError: 'customer_id'\n```", "KeyError: 'customer_id'"),
    ],
)
def test_a_thread_opens_unannounced(cortex, text, title):
    cortex.ingest(script(text))
    assert titles(cortex) == {title: "open"}


@pytest.mark.parametrize(
    "text",
    ["good morning!", "thanks, haha", "what's the difference between affect and effect", "guten Morgen, wie gehts"],
)
def test_small_talk_opens_none(cortex, text):
    cortex.ingest(script(text, "> Gladly."))
    assert titles(cortex) == {}


def test_follow_ups_and_sub_steps_open_none(cortex):
    cortex.ingest(
        script(
            FAULT,
            OFFER,
            "why is it so slow?",
            "> It loads every row first.",
            "run the tests",
            "> All green.",
            "commit and push",
        )
    )
    assert len(titles(cortex)) == 1


@pytest.mark.parametrize(
    ("opening", "again"),
    [
        ("the kubernetes upgrade keeps failing", "any news on the K8s upgrade?"),
        ("die Datenbankmigration bricht ständig ab", "wie stehts mit der Migration?"),
        ("the invoices are printed twice", "was ist mit der Rechnung?"),
        ("the webhook retries are broken", "back to retrying webhooks"),
    ],
)
def test_people_return_in_other_words_and_a_later_session(cortex, opening, again):
    cortex.ingest(
        script(opening, "> I see.", OTHER, session="a") + script(again, "Waiting for Dana.", start=3 * DAY, session="b")
    )
    first, _ = sorted(cortex.threads(history=True), key=lambda thread: thread["created"])
    assert first["waiting_for"] == "Dana"


def test_a_summary_says_where_it_stands_and_what_is_next(cortex):
    cortex.ingest(script(FAULT, "> I added streaming for CSV files. The column picker is still missing."))
    [thread] = cortex.threads(history=True)
    assert (
        thread["summary"]
        == "The agent reports: I added streaming for CSV files. Next: The column picker is still missing."
    )


@pytest.mark.parametrize(
    ("offer", "reply", "what"),
    [
        (OFFER, "Yes, do that", "stream the rows as they are read"),
        (OPTIONS, "B", "Page the query in batches"),
        (OPTIONS, "the first one", "Stream the rows as CSV"),
        ("> Ich würde die Zeilen einzeln streamen. Soll ich das so umbauen?", "passt", "die Zeilen einzeln streamen"),
        ("> We can ship a hotfix today, or wait for the next release.", "hotfix of course", "ship a hotfix today"),
        (
            "> Two questions:\n1. Keep the legacy endpoint?\n2. Drop the XML format?",
            "1. yes 2. no",
            "Keep the legacy endpoint",
        ),
    ],
)
def test_a_reply_decides_what_was_on_the_table(cortex, offer, reply, what):
    cortex.ingest(script(FAULT, offer, reply))
    assert decided(cortex) == [what]


def test_the_reason_is_kept(cortex):
    cortex.ingest(script(FAULT, OPTIONS, "B, because the proxy buffers streams"))
    assert [(d["what"], d["why"]) for d in cortex.decisions()] == [
        ("Page the query in batches", "the proxy buffers streams")
    ]


@pytest.mark.parametrize(
    "reply", ["no", "nee, lieber nicht", "would that be faster?", "not sure yet, let me think about it"]
)
def test_a_proposal_that_is_not_taken_is_no_decision(cortex, reply):
    cortex.ingest(script(FAULT, OFFER, reply, "> All right."))
    assert decided(cortex) == []


def test_the_assistant_restating_a_decision_changes_nothing(cortex):
    cortex.ingest(script("We decided on Stripe for payments.", sender="mara"))
    for day in range(1, 51):
        cortex.ingest(
            script(
                "> As I recall, we settled on Stripe.", "> We decided on Stripe.", start=day * DAY, session=f"s{day}"
            )
        )
    assert [(d["date"], d["who"]) for d in cortex.decisions(history=True)] == [("2026-03-02", "mara")]


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("We use MySQL for billing", "Billing moves to Postgres"),
        ("Use Redis for the cache", "Do not use Redis for the cache"),
        ("Wir nehmen MySQL für die Abrechnung", "Die Abrechnung wechselt zu Postgres"),
    ],
)
def test_a_reversal_supersedes(cortex, first, then):
    cortex.ingest(script(first, then))
    old, new = cortex.decisions(history=True)
    assert (old["superseded_by"], decided(cortex)) == (new["id"], [then])
    assert old["id"] not in cortex.brief(as_of=at(minutes=5))


def test_a_change_of_mind_supersedes_the_pick(cortex):
    cortex.ingest(
        script(FAULT, OPTIONS, "A", "> Starting on it.", "scratch that, page the query instead", "> Switched.")
    )
    [what] = decided(cortex)
    assert "page the query" in what.lower()


@pytest.mark.parametrize(("days", "standing"), [(0, 1), (3, 2)])
def test_a_bare_reversal_does_not_reach_back_for_days(cortex, days, standing):
    cortex.ingest(script(FAULT, OPTIONS, "A", "> Starting on it."))
    cortex.ingest(script("scrap that, we go with Dagster instead", "> Switched.", start=days * 1440 + 5))
    assert len(decided(cortex)) == standing


def test_decisions_on_different_subjects_both_stand(cortex):
    cortex.ingest(script("Postgres for billing", "Redis for sessions"))
    assert decided(cortex) == ["Postgres for billing", "Redis for sessions"]


def test_done_is_a_claim_until_the_person_moves_on(cortex):
    cortex.ingest(script(FAULT, FIXED))
    assert statuses(cortex) == ["open"]
    cortex.ingest(script(OTHER, start=2))
    assert statuses(cortex) == ["closed", "open"]


@pytest.mark.parametrize("relapse", ["still broken", "die geht immer noch nicht"])
def test_still_broken_reopens(cortex, relapse):
    cortex.ingest(script(FAULT, FIXED, "it works", relapse))
    assert statuses(cortex) == ["open"]


def test_dropping_closes_one_thread_only(cortex):
    cortex.ingest(
        script(FAULT, "> It loads every row.", OTHER, "> That is half a day of work.", "forget it, not worth it")
    )
    assert statuses(cortex) == ["open", "closed"]


@pytest.mark.parametrize(
    ("wait", "arrival"),
    [
        ("can't ship until legal answers", "legal replied, all fine"),
        ("> Die Freigabe von Jonas steht noch aus.", "Jonas hat freigegeben"),
    ],
)
def test_an_implicit_wait_ends_when_the_thing_arrives(cortex, wait, arrival):
    cortex.ingest(script(FAULT, wait))
    assert waiting(cortex) == [wait.removeprefix("> ").rstrip(".")]
    cortex.ingest(script(arrival, start=5))
    assert waiting(cortex) == []


@pytest.mark.parametrize(
    "text", ["can't wait!", "wait, what?", "> Waiting for the tests to finish.", "what if we were waiting for legal"]
)
def test_what_only_sounds_like_a_wait(cortex, text):
    cortex.ingest(script(FAULT, text))
    assert waiting(cortex) == []


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("I'll send the report to the auditor by Friday", "2026-03-06"),
        ("den Bericht schick ich morgen früh an die Prüferin", "2026-03-03"),
        ("ich schick den Bericht am 3.4. an die Prüferin", "2026-04-03"),
        ("I’ll renew the certificate on 1 February", "2027-02-01"),
        ("> I'll post the benchmark results in three days.", "2026-03-05"),
        ("> I'll rerun the nightly suite once it is merged.", None),
    ],
)
def test_a_commitment_has_an_owner_and_a_due_date(cortex, text, due):
    cortex.ingest(script(text, sender="someone"))
    assert [(c["who"], c["due"], c["status"]) for c in cortex.commitments(as_of=at())] == [("someone", due, "open")]


def test_tomorrow_is_the_users(workspace):
    with Cortex(workspace, config=Settings(timezone="Pacific/Honolulu")) as cortex:
        cortex.ingest(script("I'll send the report to the auditor tomorrow"))
        assert cortex.commitments()[0]["due"] == "2026-03-02"


@pytest.mark.parametrize(
    "text",
    [
        "> Let me check the logs.",
        "> I'll look at the config first.",
        "maybe I'll send it tomorrow",
        "will you send it tomorrow?",
    ],
)
def test_narration_and_musing_promise_nothing(cortex, text):
    cortex.ingest(script(FAULT, text))
    assert cortex.commitments() == []


def test_a_commitment_becomes_overdue_leaves_the_briefing_and_is_kept(cortex):
    cortex.ingest(script("I'll send the audit report by Friday", "> I'll rerun the nightly suite once it is merged."))
    status = {days: [c["status"] for c in cortex.commitments(as_of=at(days=days))] for days in (4, 5, 8)}
    assert status == {4: ["open", "open"], 5: ["overdue", "open"], 8: ["overdue", "overdue"]}
    assert "audit report by Friday (2026-03-02, user, due 2026-03-06, OVERDUE)" in cortex.brief(as_of=at(days=18))
    assert "by Friday" not in cortex.brief(as_of=at(days=19))
    cortex.ingest(script("I sent the audit report", start=DAY))
    assert [c["status"] for c in cortex.commitments(history=True, as_of=at(days=2))] == ["done", "open"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("from now on put timestamps in UTC", "preference"),
        ("remember that I read reports on my phone", "preference"),
        ("In Zukunft bitte keine Emojis in Commits", "preference"),
        ("no, never push to main", "correction"),
        ("lesson learned: test the restore before a migration", "lesson"),
    ],
)
def test_a_person_sets_a_rule(cortex, workspace, text, kind):
    cortex.ingest(script(text))
    assert [(r["what"], r["kind"]) for r in json_file(workspace, "rules")["rules"]] == [(text, kind)]


def test_nobody_else_sets_one(cortex):
    cortex.ingest(
        script("> From now on I will use tabs.", "my boss says never use tabs")
        + script("from now on use tabs", owner=False)
    )
    assert cortex.rules() == []


def test_a_correction_made_twice_is_a_rule(cortex):
    cortex.ingest(script(FAULT, "don't add docstrings", "> Removed."))
    assert cortex.rules() == []
    cortex.ingest(script("you added docstrings again", start=DAY))
    assert [rule["kind"] for rule in cortex.rules()] == ["correction"]


def test_a_newer_rule_replaces_only_its_own_subject(cortex):
    talk = (
        "always run the tests before a commit",
        "always run the linter before a commit",
        "from now on install with npm",
    )
    cortex.ingest(script(*talk, "from now on install with pnpm instead of npm"))
    assert [bool(rule["superseded_by"]) for rule in cortex.rules(history=True)] == [False, False, True, False]


def test_rules_lead_the_briefing_within_a_third_of_it(workspace):
    with Cortex(workspace, config=Settings(boot_context={"max_chars": 1200})) as cortex:
        cortex.ingest(
            script(
                FAULT,
                *(f"from now on tag{n} means colour{n}" for n in range(20)),
                "I'll send the audit report by Friday",
            )
        )
        _handoff, state, rules, commitments, *rest = cortex.brief(as_of=at(hours=1)).split("\n## ")[1:]
    assert [part.partition("\n")[0] for part in (state, rules, commitments, rest[0])] == [
        "State",
        "Rules",
        "Commitments",
        "Open threads",
    ]
    assert 300 < len(rules) <= 400
    assert "colour19" in rules
    assert f"{20 - rules.count('- [r')} entries left out" in rest[-1]


def test_mood_is_the_persons_and_fades(cortex):
    cortex.ingest(script("ugh, this is so annoying", "> Awesome, I love it! 🎉"))
    assert "mood: frustrated" in cortex.brief(as_of=at(hours=1))
    assert "mood: neutral" in cortex.brief(as_of=at(hours=20))
    cortex.ingest(script("ok", "go on", "and then", start=2))
    assert "mood: neutral" in cortex.brief(as_of=at(hours=1))


def test_a_claim_goes_to_the_thread_that_it_names(cortex):
    cortex.ingest(
        script("Back to the invoice export.", "bzgl. Logo: das ist zu klein", "> The invoice export is done.")
    )
    summaries = {thread["title"]: thread["summary"] for thread in cortex.threads(history=True)}
    assert summaries == {"invoice export": "The agent reports: The invoice export is done.", "Logo": ""}


def test_what_a_plain_log_shows_to_have_been_narration_is_taken_back(cortex):
    cortex.ingest(
        script(FAULT, "> I'll summarise the findings once the profiler has finished.", "> It loads every row first.")
    )
    assert cortex.commitments() == []


def test_choosing_what_was_passed_over_is_no_restatement(cortex):
    cortex.ingest(script("We decided on Postgres instead of MySQL.", "We decided on MySQL."))
    assert "We decided on MySQL." in decided(cortex)


def test_instead_of_replaces_only_what_it_names(cortex):
    other = "We decided to use MySQL instead of Postgres for billing."
    cortex.ingest(script("Let's talk about the holiday budget.", "We decided to go to Rome for the holiday.", other))
    assert len(cortex.decisions()) == 2
    cortex.ingest(script("We decided on Lisbon instead of Rome.", start=3))
    assert [entry["what"] for entry in cortex.decisions()] == [other, "We decided on Lisbon instead of Rome."]


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("From now on send the report on Mondays.", "Change of plan: from now on send the report on Fridays.", True),
        ("From now on send the report on Mondays.", "From now on send the report on Fridays.", True),
        ("From now on never deploy on Mondays.", "From now on never deploy on Fridays.", False),
        ("Never restart the server in opening hours.", "Forget that rule about opening hours, restart any time.", True),
        (
            "Ab jetzt freitags nie den Server neu starten.",
            "Die Regel zum Server gilt nicht mehr, starte ihn ruhig.",
            True,
        ),
    ],
)
def test_a_rule_is_replaced_by_another_value_or_by_being_lifted(cortex, old, new, replaces):
    other = "Always send invoices to Marco, never to Priya."
    cortex.ingest(script(other, "> ok", old, "> ok", new))
    assert [rule["what"] for rule in cortex.rules()] == [other, *[old] * (not replaces), new]


@pytest.mark.parametrize(
    "text", ["I'll send Priya the receipts by next Tuesday.", "I always get a headache from this."]
)
def test_noted_does_not_make_a_rule_of_a_promise_or_a_sigh(cortex, text):
    cortex.ingest(script("Now about the books.", "> They are in order.", text, "> Noted."))
    assert cortex.rules() == []


def test_a_choice_that_names_its_matter_takes_no_threads_title(cortex):
    cortex.ingest(script(FAULT, OFFER, "He uses a rollator instead of the stick.", "> Understood."))
    assert not [what for what in decided(cortex) if "rollator" in what and "export" in what]


def test_a_bare_value_opens_no_thread(cortex):
    cortex.ingest(script("The rent is 900 euros.", "> OK.", "No, 950.", "> OK."))
    assert titles(cortex) == {}


def test_a_promise_takes_its_new_amount(cortex):
    cortex.ingest(script("I'll order 20 chairs by Friday.", "> OK.", new := "Sorry, I'll order 25 chairs by Friday."))
    assert [promise["what"] for promise in cortex.commitments()] == [new]
