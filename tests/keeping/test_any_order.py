import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortexd import Cortex, CortexError
from tests.talk import script

LINES = st.sampled_from(
    [
        "Back to the invoice export.",
        "Back to the login page.",
        "> The export is done.",
        "> Shall I stream it?",
        "yes, do that",
        "We use MySQL for billing.",
        "Billing moves to Postgres.",
        "Staging runs on port 8443.",
        "Staging runs on port 9443.",
        "We are waiting for Jonas.",
        "From now on use UTC.",
    ]
)
IDS = st.sampled_from(["t1", "t2", "d1", "d2", "f1", "f2"])
STEPS = st.one_of(
    st.tuples(st.just("say"), st.lists(LINES, min_size=1, max_size=4), st.sampled_from("ab")),
    st.tuples(st.just("note"), st.lists(LINES, max_size=3)),
    st.tuples(st.sampled_from(["close", "reopen", "dismiss", "reinstate", "forget", "why"]), IDS),
    st.tuples(st.just("merge"), IDS, IDS),
    st.tuples(st.just("edit"), IDS, LINES),
    st.tuples(st.sampled_from(["remember", "recall"]), LINES),
)


def items(folder):
    with closing(sqlite3.connect(Path(folder, ".cortexd", "cortex.db"))) as db:
        return db.execute("select body from item order by id").fetchall()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=8, max_size=20))
def test_talk_notes_and_corrections_in_any_order_rebuild_to_the_same(steps):
    with tempfile.TemporaryDirectory() as folder, Cortex(folder) as cortex:
        opening = "Back to the invoice export.", "We use MySQL for billing.", "Staging runs on port 8443."
        cortex.ingest(script(*opening, "Back to the login page.", session="a"))
        for number, (name, *arguments) in enumerate(steps, 1):
            if name == "say":
                cortex.ingest(script(*arguments[0], start=10 * number, session=arguments[1]))
            elif name == "note":
                Path(folder, "MEMORY.md").write_text("".join(f"- {line}\n" for line in arguments[0]))
            else:
                with suppress(CortexError):
                    getattr(cortex, name)(*arguments)
        cortex.export()
        live, found = items(folder), cortex.search("billing export staging", limit=99)
        cortex.rebuild()
        assert items(folder) == live
        assert {hit.id for hit in cortex.search("billing export staging", limit=99)} == {hit.id for hit in found}
