import sqlite3
from contextlib import closing

import pytest

from cortexd import Cortex
from cortexd.settings import Settings
from tests.talk import at, script

SOON = at(days=1)


def tell(cortex, *lines):
    for number, line in enumerate(lines):
        cortex.ingest(script(line, start=10 * number, session=f"s{number}"))


def recalled(cortex, prompt, **options):
    return [item["text"] for item in cortex.recall(prompt, as_of=SOON, **options).items]


@pytest.mark.parametrize(
    ("said", "prompt"),
    [
        ("Ida is allergic to hazelnuts.", "find me a dessert recipe for the weekend"),
        ("Jonas hat eine Laktoseintoleranz.", "Such mir ein Rezept für das Abendessen raus"),
        ("Ida is allergic to hazelnuts.", "Such mir ein Rezept für das Abendessen raus"),
    ],
)
def test_a_memory_of_the_same_situation_needs_no_shared_word(cortex, said, prompt):
    tell(cortex, said, "Staging runs on port 8443.")
    assert recalled(cortex, prompt) == [said]
    assert cortex.recall(prompt, as_of=SOON).proof["candidates"][0]["found_by"] == "situation"


@pytest.mark.parametrize("prompt", ["explain the history of pizza", "who invented the sandwich?"])
def test_a_situation_is_no_reason_to_answer_a_general_question(cortex, prompt):
    tell(cortex, "Ida is allergic to hazelnuts.")
    assert recalled(cortex, prompt) == []


def test_a_situation_is_no_word_of_the_text(cortex):
    tell(cortex, "Ida is allergic to hazelnuts.")
    assert [cortex.search(query) for query in ("food", "#food", "standing")] == [[], [], []]


def test_a_situation_carries_nothing_private_into_a_group(cortex):
    tell(cortex, "Ida is allergic to hazelnuts.")
    assert recalled(cortex, "find me a dessert recipe for the weekend", group="club") == []


def test_a_pack_of_the_users_adds_a_situation(workspace, tmp_path):
    (packs := tmp_path / "packs").mkdir()
    (packs / "en.toml").write_text('[situations.bees]\nwords = "apiary"\nasking = "swarm hive"\ntelling = "varroa"\n')
    with Cortex(workspace, config=Settings(patterns={"directory": packs})) as cortex:
        tell(cortex, "From now on always check the apiary for varroa.")
        assert recalled(cortex, "help me hive our swarm") == ["From now on always check the apiary for varroa."]


@pytest.mark.parametrize(
    ("said", "prompt"),
    [
        ("From now on keep the port closed.", "plan a dessert menu"),
        ("From now on always show the totals.", "fix the dripping faucet in our bathroom"),
    ],
)
def test_a_stem_in_common_with_a_listed_word_is_no_situation(cortex, said, prompt):
    tell(cortex, said)
    assert (len(cortex.rules()), recalled(cortex, prompt)) == (1, [])


def test_an_index_of_an_earlier_layout_is_labelled_again(workspace):
    with Cortex(workspace) as cortex:
        tell(cortex, "Ida is allergic to hazelnuts.")
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db, db:
        db.execute("update counter set name = rtrim(name, '0123456789') || 2 where name glob 'indexed [mi]*'")
        for table in ("message_words", "item_words"):
            db.execute(f"update {table} set words = replace(words, '#food', '#food+')")
    with Cortex(workspace) as cortex:
        assert recalled(cortex, "find me a dessert recipe for the weekend") == ["Ida is allergic to hazelnuts."]
