from cortexd.text.word_cache import WordCache, word_by_word


def counting(generation):
    asked = []
    return WordCache(lambda word: asked.append(word) or word.upper(), generation), asked


def test_a_word_is_worked_out_once():
    cache, asked = counting(10)
    assert [cache[word] for word in ("a", "b", "a")] == ["A", "B", "A"]
    assert asked == ["a", "b"]


def test_a_word_in_use_outlasts_a_flood_and_an_idle_one_does_not():
    cache, asked = counting(10)
    cache["idle"]
    for number in range(100):
        assert (cache["busy"], cache[f"w{number}"]) == ("BUSY", f"W{number}")
        assert len(cache) <= 10
    cache["idle"]
    assert (asked.count("busy"), asked.count("idle")) == (1, 2)


def test_a_long_word_is_not_kept():
    cache, _ = counting(10)
    assert cache["x" * 1000] == "X" * 1000
    assert not cache


def test_a_text_is_read_in_order_across_any_white_space():
    assert list(word_by_word(WordCache(tuple), " ab\tc\n\u00a0ab ")) == list("abcab")
