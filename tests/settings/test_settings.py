import json

import pytest

from cortexd.model.errors import SettingsError
from cortexd.settings import load_settings

PLUGIN = {"bootContext": {"maxChars": 5000}, "patterns": {"language": "de"}, "traceAnalyzer": {"enabled": True}}


def test_flags_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    path = tmp_path / "user/.config/cortexd/cortexd.toml"
    path.parent.mkdir(parents=True)
    path.write_text('workspace = "ws"\n[nats]\nurl = "file"\nuser = "file"\nstream = "file"\n')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(path.parents[1]))
    monkeypatch.setenv("CORTEXD_NATS__URL", "env")
    monkeypatch.setenv("CORTEXD_NATS__USER", "env")
    monkeypatch.setenv("CORTEXD_NATS__SUBJECTS", '["a.>", "b.>"]')
    settings = load_settings(None, {("nats", "url"): "flag"})
    assert (settings.nats.url.get_secret_value(), settings.nats.user, settings.nats.stream) == ("flag", "env", "file")
    assert (settings.nats.subjects, settings.workspace) == (["a.>", "b.>"], path.parent / "ws")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "c.toml").write_bytes('[nats]\r\nuser = "jürgen"\r\n'.encode(encoding))
    assert load_settings(tmp_path / "c.toml").nats.user == "jürgen"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[boot_context]\nmax_char = 1", "unknown setting boot_context.max_char; did you mean boot_context.max_chars"),
        ("max_threads = 1", "did you mean thread_tracker.max_threads"),
        ("[agents.ops]\nworkspce = 'x'", "did you mean agents.<name>.workspace"),
        ("narrative = false", "narrative is a section"),
        ("[boot_context]\nmax_chars = 'many'", "c.toml: boot_context.max_chars: Input should be a valid integer"),
        ("[boot_context]\npath = '../x.md'", "inside the workspace"),
        ("[nats", "c.toml: Expected"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        load_settings(tmp_path / "c.toml")


def test_a_wrong_variable_is_named(monkeypatch):
    monkeypatch.setenv("CORTEXD_TIMEZONE", "Mars/Olympus")
    with pytest.raises(SettingsError, match=r"CORTEXD_TIMEZONE: timezone: .* is no time zone"):
        load_settings()


@pytest.mark.parametrize(
    "document",
    [
        PLUGIN,
        {"plugins": {"openclaw-cortex": PLUGIN}},
        {"gateway": {}, "plugins": {"entries": {"openclaw-cortex": {"config": PLUGIN}}}},
    ],
)
def test_the_plugins_settings_carry_over(tmp_path, document, caplog):
    (tmp_path / "c.json").write_text(json.dumps(document))
    settings = load_settings(tmp_path / "c.json")
    assert (settings.boot_context.max_chars, settings.patterns.language) == (5000, ["de"])
    assert "no use for traceAnalyzer.enabled" in caplog.text
