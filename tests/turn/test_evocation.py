import pytest

from cortexd import Cortex, CortexError
from cortexd.detect.associations import label_of
from cortexd.detect.detector import Detector
from cortexd.detect.packs import load_packs
from cortexd.settings import Settings
from cortexd.settings.schema import Patterns
from tests.turn.test_situation import recalled, tell

SAID, PROMPT = "From now on always take the Quarzo.", "which gondola do we book again?"
OTHERS = ("From now on always lock the shed.", "Staging runs on port 8443.")


def with_associations(workspace, folder, lines):
    (packs := folder / "packs").mkdir()
    (packs / "en.toml").write_text(f"associations = '''\n{lines}\n'''\n")
    return Cortex(workspace, config=Settings(patterns={"directory": packs}))


@pytest.fixture
def taught(workspace, tmp_path):
    with with_associations(workspace, tmp_path, "  quarzo: gondolas|boat") as cortex:
        yield cortex


def test_without_an_association_nothing_ties_the_two(cortex):
    tell(cortex, SAID, *OTHERS)
    assert SAID not in recalled(cortex, PROMPT)


def test_a_memory_is_found_by_what_it_calls_to_mind(taught):
    tell(taught, SAID, *OTHERS)
    assert recalled(taught, PROMPT)[:1] == [SAID]


def test_so_is_one_that_no_message_holds(taught):
    tell(taught, *OTHERS)
    taught.remember(SAID)
    assert recalled(taught, PROMPT)[:1] == [SAID]


def test_what_is_called_to_mind_is_no_word_of_the_text(taught):
    tell(taught, SAID)
    assert [taught.search(query) for query in ("gondola", label_of("gondola"))] == [[], []]


def test_it_carries_nothing_private_into_a_group(taught):
    tell(taught, SAID, *OTHERS)
    assert recalled(taught, PROMPT, group="club") == []


def test_it_is_not_stored_as_a_word_and_goes_with_what_is_forgotten(taught, workspace):
    def is_stored(word):
        return any(word.encode() in path.read_bytes() for path in (workspace / ".cortexd").glob("cortex.db*"))

    tell(taught, SAID, *OTHERS)
    assert (is_stored(label_of("gondola")), is_stored("gondola")) == (True, False)
    taught.forget(next(rule["id"] for rule in taught.rules() if "Quarzo" in rule["what"]))
    assert not is_stored(label_of("gondola"))


def test_a_line_without_a_head_is_named(workspace, tmp_path):
    with pytest.raises(CortexError, match=r"associations.*quarzo gondola"):
        with_associations(workspace, tmp_path, "hive: bees\nquarzo gondola").search("hive")


def test_the_shipped_words_are_found_in_other_forms_too():
    tokenizer = Detector(Patterns()).tokenizer
    for text, word in (
        ("two Trauungen", "Hochzeit"),
        ("Warfarin's side effects", "painkillers"),
        ("(Stripe)", "refund"),
    ):
        assert label_of(tokenizer.tokens(word)[0]) in tokenizer.evoked(text)
    assert tokenizer.evoked("it is what it is") == []


def test_every_shipped_head_calls_something_to_mind():
    detector = Detector(Patterns())
    heads = [line.partition(":")[0] for pack in load_packs(Patterns()) for line in pack.associations.splitlines()]
    assert len(heads) > 10_000
    assert [head for head in heads if not detector.tokenizer.evoked(head)] == []
