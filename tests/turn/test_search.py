from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortexd import CortexError
from cortexd.detect.detector import Detector
from cortexd.settings.schema import Patterns
from cortexd.text.periods import find_period
from cortexd.turn import ranking
from tests.processes import cortexd, cortexd_json
from tests.talk import at, script

LINES = [
    "Herr Müller wohnt in der Hauptstraße, Ecke Straße des Friedens.",
    "Die Datenbankmigration dauert.",
    "我们决定使用数据库",
    "pve-01 is fine",
    "pve-02 is not",
    "I don't like c++",
    "c is old",
    "call getUserName or max_retry_count",
    "She bought a hat at the café",
    "Die Rechnungen für die Wartung der Heizung",
]


def texts(hits):
    return [hit.text for hit in hits]


@pytest.fixture
def filled(cortex):
    cortex.ingest([{"content": line, "session": f"s{number}", "id": number} for number, line in enumerate(LINES, 1)])
    return cortex


@pytest.mark.parametrize(
    ("query", "line"),
    [
        *((word, 0) for word in ("mueller", "Muller", "MÜLLER", "strasse")),
        *((word, 1) for word in ("migration", "Migrationen", "datenbank")),
        *((word, 2) for word in ("决定", "数据库", "用")),
        ("pve-01", 3),
        ("pve_02", 4),
        ("don't", 5),
        ("c++", 5),
        *((word, 7) for word in ("getusername", "user name", "retry", "max_retry_count")),
        *((word, 8) for word in ("hat", "buy", "cafe", "where is the hat")),
        *((word, 9) for word in ("Rechnung", "invoice", "Heizungswartung")),
    ],
)
def test_words_are_found_in_any_spelling(filled, query, line):
    hit = filled.search(query, kinds=["message"])[0]
    assert (hit.text, hit.event_id) == (LINES[line], str(line + 1))


@pytest.mark.parametrize(
    ("query", "meant", "filler"),
    [
        ("backend", "both backends are slow", "I am back"),
        ("nurse", "the nurses were kind", "das dauert nur kurz"),
        ("Wasser", "die Härte des Wassers", "it was late"),
        ("Wartung", "zwei Wartungen im Jahr", "wir warten noch"),
        ("page", "die Seite lädt nicht", "seit gestern regnet es"),
        ("security", "die Sicherheit geht vor", "er freut sich"),
        ("search", "die Suche ist langsam", "such a pity"),
    ],
)
def test_a_word_is_not_taken_for_a_filler_with_the_same_stem(cortex, query, meant, filler):
    cortex.ingest([{"content": line, "session": line} for line in (meant, filler)])
    assert texts(cortex.search(query, kinds=["message"])) == [meant]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(st.characters() | st.sampled_from("\"'*^:(){}-+ ⑴½ﷺ"))
    | st.sampled_from(["a AND", "NEAR(a b)", "x" * 99_999, "31.02.2026", "feb 30"])
)
def test_no_query_is_an_error(filled, query):
    assert len(filled.search(query, speaker=query[:3], limit=3)) <= 3
    assert len(filled.search(query, limit=3)) <= 3
    assert len(filled.recall(query).text) <= 2500


def test_items_and_filters(cortex):
    cortex.ingest(
        [
            {"content": "We decided on Postgres for billing.", "sender": "Mara Lind", "timestamp": at()},
            {"content": "Postgres needs a vacuum.", "role": "assistant", "timestamp": at(days=1)},
            {"content": "Billing moves to SQLite.", "sender": "jo", "timestamp": at(days=2)},
        ]
    )

    def ids(query="postgres", **filters):
        return sorted(hit.id for hit in cortex.search(query, **filters))

    assert ids() == ["d1", "m1", "m2"]
    assert ids(kinds=["decision"]) == ["d1"]
    assert ids(speaker="mara") == ids(speaker="Mara Lind") == ids(until="2026-03-02") == ["d1", "m1"]
    assert ids(speaker="assistant") == ids(since="2026-03-03") == ["m2"]
    assert [(hit.id, hit.status) for hit in cortex.search("billing", kinds="decision")] == [
        ("d2", "open"),
        ("d1", "superseded"),
    ]
    with pytest.raises(CortexError, match="no kind 'decisions'"):
        cortex.search("x", kinds=["decisions"])


def test_an_answer_is_found_by_its_question_but_not_across_sessions(cortex):
    cortex.ingest(script("> Which hotel did you book in Lisbon?", session="a"))
    cortex.ingest(script("Unrelated talk in between.", session="b"))
    cortex.ingest(script("The Alfama one, by the river.", start=2, session="a"))
    assert [hit.id for hit in cortex.search("hotel in Lisbon", kinds=["message"])] == ["m1", "m3"]
    assert [hit.id for hit in cortex.search("hotel", kinds=["message"])] == ["m1"]


def test_a_speaker_or_a_date_in_the_query_counts(cortex):
    for number, (sender, days) in enumerate([("Eva", 0), ("Tom", 60), ("Ada", 120)]):
        cortex.ingest(
            [{"content": "Went sailing.", "sender": sender, "timestamp": at(days=days), "session": number + 1}]
        )
    first = {
        query: cortex.search(query, kinds=["message"])[0].who
        for query in ("sailing", "Eva sailing", "sailing in May", "2.3.2026")
    }
    assert list(first.values()) == ["Ada", "Eva", "Tom", "Eva"]
    cortex.ingest([{"content": "Rowed.", "timestamp": (datetime.now(UTC) - timedelta(days=1)).isoformat()}])
    assert texts(cortex.search("gestern")) == ["Rowed."]


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("on the 7th of May, 2023", "2023-05-07", "2023-05-07"),
        ("May 7", "2025-05-07", "2025-05-07"),
        ("am 3. Februar", "2026-02-03", "2026-02-03"),
        ("im März", "2026-03-01", "2026-03-31"),
        ("last week", "2026-02-23", "2026-03-01"),
        ("letzten Monat", "2026-02-01", "2026-02-28"),
        ("last Wednesday", "2026-02-25", "2026-02-25"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("it may work on port 2024", None, None),
    ],
)
def test_periods(words, first, last):
    today = date(2026, 3, 4)
    period = find_period(words, today, today, Detector(Patterns()).lexicon)
    assert ((str(period.first), str(period.last)) if period else (None, None)) == (first, last)


def test_an_old_message_is_found_behind_many_that_hold_each_word(cortex, monkeypatch):
    monkeypatch.setattr(ranking, "_POSTINGS", 5)
    lines = ["amber falcon", *["amber stone", "grey falcon"] * 20]
    cortex.ingest([{"content": line, "session": f"s{number}"} for number, line in enumerate(lines)])
    assert cortex.search("amber falcon", kinds=["message"])[0].id == "m1"


def test_the_command_shows_a_long_message_where_it_matches(cortex, workspace):
    cortex.ingest([{"content": "filler words. " * 900 + "The \x1b]0;x\x07 zeppelin landed. " + "more. " * 900}])
    [hit] = cortexd_json("search", "zeppelin", "--kind", "message", "-w", workspace)
    assert {"id", "kind", "text", "score"} <= hit.keys()
    printed = cortexd("search", "zeppelin", "-w", workspace).stdout
    assert ("zeppelin" in printed, "\x1b" in printed, len(hit["text"]) < 2100) == (True, False, True)


@pytest.mark.parametrize(
    ("query", "compound", "look_alike"),
    [("kitchen", "kitchenware", "kitxchexhenware"), ("λογος", "λογοσχεδιο", "λογοπαιγνιο")],
)
def test_a_word_is_found_inside_a_compound_but_not_by_its_scattered_letters(cortex, query, compound, look_alike):
    cortex.ingest([{"content": word, "session": word} for word in (compound, look_alike)])
    assert [hit.text for hit in cortex.search(query, kinds=["message"])] == [compound]


def test_the_named_day_comes_before_those_after_it(cortex):
    cortex.ingest(
        {"content": f"The deploy failed, try {day}x.", "timestamp": f"2026-05-{day}T12:00:00Z"} for day in range(10, 29)
    )
    assert "17x" in cortex.search("deploy 17.5.2026", kinds=["message"])[0].text


def test_days_are_printed_in_the_users_zone(cortex, workspace, monkeypatch):
    cortex.ingest([{"content": "We decided on Stripe.", "timestamp": "2026-05-08T01:00:00Z"}])
    monkeypatch.setenv("CORTEXD_TIMEZONE", "America/Los_Angeles")
    assert "2026-05-07  user" in cortexd("search", "stripe", "-w", workspace).stdout
    assert "2026-05-07T18:00 m1" in cortexd("why", "d1", "-w", workspace).stdout


@pytest.mark.parametrize("day", ["2026-03-02", "2.3.2026", "2026-3-2", "20260302"])
def test_until_takes_in_the_whole_day_however_that_is_written(cortex, day):
    cortex.ingest(script("the walrus is back"))
    assert cortex.search("walrus", until=day)


def test_a_speaker_is_not_the_start_of_anothers_name(cortex):
    cortex.ingest([{"content": f"the walrus report is {name}", "sender": name} for name in ("Jan", "Jana")])
    assert {hit.who for hit in cortex.search("walrus report", speaker="Jan")} == {"Jan"}


def test_dismissed_items_crowd_nothing_out(cortex):
    kept = cortex.remember("The walrus at the harbour is fed by the keeper each morning.")
    for name in ("red", "tan", "sky"):
        cortex.dismiss(cortex.remember(f"A {name} walrus", kind="thread")["id"])
    assert [hit.id for hit in cortex.search("walrus", limit=1)] == [kept["id"]]


def test_a_name_is_found_by_what_follows_its_apostrophe(cortex):
    cortex.ingest(script("O'Connor called", "O'Brien wrote", "we'll ask L'Oréal"))
    for query, text in (("Connor", "O'Connor called"), ("O'Brien", "O'Brien wrote"), ("Oreal", "we'll ask L'Oréal")):
        assert cortex.search(query, kinds="message")[0].text == text
    assert [one["text"] for one in cortex.forget(search="O'Connor", dry_run=True)["passages"]] == ["O'Connor called"]


def test_a_word_finds_many_compounds(cortex):
    kinds = [
        "Arbeits",
        "Handy",
        "Miet",
        "Kauf",
        "Werk",
        "Pacht",
        "Leasing",
        "Kredit",
        "Rahmen",
        "Wartungs",
        "Strom",
        "Lizenz",
    ]
    cortex.ingest(script(*(f"Der {kind}vertrag liegt vor" for kind in kinds)))
    assert len(cortex.search("Vertrag", kinds="message", limit=50)) == len(kinds)


@pytest.mark.parametrize(
    ("query", "compound"),
    [
        ("Flug", "Flughafen"),
        ("Hafen", "Flughafen"),
        ("Zeit", "Arbeitszeit"),
        ("Tür", "Haustür"),
        ("Haus", "Haustür"),
        ("Zug", "Zugticket"),
        ("Nuss", "Nussallergie"),
        ("hook", "webhook"),
    ],
)
def test_a_short_or_everyday_word_is_found_in_a_compound_after_its_own_mentions(cortex, query, compound):
    cortex.ingest({"content": word, "session": word} for word in (query, compound))
    assert [hit.text for hit in cortex.search(query, kinds="message")] == [query, compound]


@pytest.mark.parametrize(("query", "stranger"), [("cat", "category"), ("recall", "record"), ("Bus", "business")])
def test_a_short_word_is_not_found_where_the_rest_is_no_word(cortex, query, stranger):
    cortex.ingest([{"content": stranger}])
    assert cortex.search(query) == []
