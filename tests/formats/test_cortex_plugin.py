from cortexd.formats.cortex_plugin import read_plugin_file
from tests.talk import NOW


def test_what_only_python_takes_for_json_is_not_stored():
    data = b'{"session_mood": NaN, "threads": [{"title": "export \\ud800", "size": 1e999}]}'
    [event] = read_plugin_file("threads", data, NOW)
    assert event.data == {"list": "threads", "entry": {"title": "export ?", "size": None}, "mood": None}
