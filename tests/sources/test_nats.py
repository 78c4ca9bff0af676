import base64
import json
import os

import nkeys
import pytest
import trustme

from tests.processes import cortexd, cortexd_json, eventually
from tests.sources.wire import publish, with_client
from tests.talk import append, at, script, stored, text_of


def say(nats, *texts):
    cortexd("publish", "--nats", nats.url, stdin="".join(json.dumps({"content": text}) + "\n" for text in texts))


def streams(nats):
    return sorted(
        stream.config.name for stream in with_client(nats.url, lambda client: client.jetstream().streams_info())
    )


def is_up(daemon):
    return [source["state"] for source in daemon.sources()] == ["up", "up"]


def test_only_our_stream_is_made_and_the_gateways_is_found_when_it_comes(nats, daemons, workspace, tmp_path):
    append(tmp_path / "chat.jsonl", {"content": "Hello", "timestamp": at(seconds=2)}, "Only in the file")
    daemon = daemons.start("--nats", nats.start().url)
    eventually(lambda: is_up(daemon))
    assert streams(nats) == ["cortex-events"]
    with_client(
        nats.url, lambda client: client.jetstream().add_stream(name="openclaw-events", subjects=["openclaw.events.>"])
    )
    envelope = {
        "ts": at(),
        "agent": "agent",
        "session": "agent:main:main",
        "type": "msg.in",
        "payload": {"content": "Hello"},
    }
    publish(nats.url, "openclaw.events.agent.msg_in", json.dumps(envelope | {"id": "1"}))
    eventually(lambda: daemon.sources()[1]["note"], None)
    eventually(lambda: stored(workspace), ["Hello"])
    [consumer] = with_client(nats.url, lambda client: client.jetstream().consumers_info("openclaw-events"))
    assert consumer.config.durable_name.startswith("cortexd-")
    cortexd("replay", "chat.jsonl", "-w", workspace)
    assert stored(workspace) == ["Hello", "Only in the file"]


def test_what_is_stored_is_acknowledged(nats, daemons, workspace):
    say(nats.start(), "one", "two")
    daemons.start("--nats", nats.url)

    def acknowledged():
        consumers = with_client(nats.url, lambda client: client.jetstream().consumers_info("cortex-events"))
        return [consumer.ack_floor.stream_seq for consumer in consumers]

    eventually(acknowledged, [2])
    assert stored(workspace) == ["one", "two"]


def test_without_jetstream_it_listens_live_and_says_so(nats, daemons, workspace):
    daemon = daemons.start("--nats", nats.start(jetstream=False).url)
    eventually(lambda: is_up(daemon))
    assert "JetStream is off; using a core subscription" in daemon.log()
    say(nats, "ok", "ok")
    eventually(lambda: stored(workspace), ["ok", "ok"])
    daemon.stop()


def test_the_subject_names_the_agent_and_a_file_sent_twice_counts_once(nats, daemons, workspace, home, tmp_path):
    daemons.start("--nats", nats.start().url)
    append(tmp_path / "chat.jsonl", "ok", "ok", "x" * 1_100_000, *script("password: opensesame"))
    for _ in range(2):
        assert cortexd_json("publish", "chat.jsonl", "--nats", nats.url) == {
            "published": 3,
            "skipped": 0,
            "rejected": 1,
        }
    publish(nats.url, "cortex.events.ops", '{"content": "Hello"}')
    eventually(lambda: stored(home / "agents/ops"), ["Hello"])
    assert stored(workspace) == ["ok", "ok", "password: [redacted]"]


def creds(tmp_path):
    """An operator, an account and a user, as `nsc` would make them."""

    def key(prefix):
        return nkeys.from_seed(nkeys.encode_seed(os.urandom(32), prefix))

    def jwt(issuer, subject, **claims):
        def part(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        body = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "nats": claims | {"version": 2}}
        signed = b".".join(part(json.dumps(p).encode()) for p in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
        return (signed + b"." + part(issuer.sign(signed))).decode()

    operator, account, user = map(key, (nkeys.PREFIX_BYTE_OPERATOR, nkeys.PREFIX_BYTE_ACCOUNT, nkeys.PREFIX_BYTE_USER))
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    admitted = jwt(operator, account, type="account", limits=unlimited | {"conn": -1, "wildcards": True})
    (tmp_path / "server.conf").write_text(
        f'operator: "{jwt(operator, operator, type="operator")}"\nresolver: MEMORY\n'
        f'resolver_preload: {{ {account.public_key.decode()}: "{admitted}" }}\n'
    )
    blocks = {"NATS USER JWT": jwt(account, user, type="user", **unlimited), "USER NKEY SEED": user.seed.decode()}
    (tmp_path / "user.creds").write_text(
        "".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n\n" for k, v in blocks.items())
    )
    return ["-c", tmp_path / "server.conf"], {"CREDS": "user.creds"}


def tls(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    options = ["--tlsverify", "--tlscert", "both.pem", "--tlskey", "both.pem", "--tlscacert", "ca.pem"]
    return options, {"TLS_CA": "ca.pem", "TLS_CERT": "both.pem", "TLS_KEY": "both.pem"}


@pytest.mark.parametrize(
    "secure",
    [
        pytest.param(lambda _: (["--auth", "opensesame"], {"TOKEN": "opensesame"}), id="token"),
        pytest.param(
            lambda _: (["--user", "u", "--pass", "opensesame"], {"USER": "u", "PASSWORD": "opensesame"}), id="user"
        ),
        creds,
        tls,
    ],
)
def test_a_secured_server(nats, daemons, workspace, tmp_path, monkeypatch, secure):
    options, settings = secure(tmp_path)
    nats.start(*options, jetstream=secure is not creds)
    assert "cannot connect" in cortexd("publish", "--nats", nats.url, stdin="{}", code=1).stderr
    for name, value in settings.items():
        monkeypatch.setenv(f"CORTEXD_NATS__{name}", value)
    daemon = daemons.start("--nats", nats.url)
    eventually(lambda: is_up(daemon))
    say(nats, "Hello")
    eventually(lambda: stored(workspace), ["Hello"])


def test_a_wrong_password_is_reported_and_never_shown(nats, daemons, workspace):
    nats.start("--user", "u", "--pass", "right")
    daemon = daemons.start("--nats", nats.url.replace("//", "//u:opensesame@"))
    eventually(lambda: daemon.sources()[0]["state"], "down")
    shown = daemon.log() + cortexd("status", "-w", workspace).stdout + text_of(workspace / "BOOTSTRAP.md")
    assert "Authorization Violation" in shown
    assert "opensesame" not in shown
    daemon.stop()


def test_overlapping_subjects_and_a_captured_reply_in_two_events_count_once(nats, daemons, workspace, monkeypatch):
    monkeypatch.setenv("CORTEXD_NATS__SUBJECTS", '["cortex.events.>", "cortex.events.main"]')
    copies = (
        {"id": kind, "ts": at(), "type": kind, "payload": {"content": "Hi"}} for kind in ("msg.sending", "msg.out")
    )
    cortexd("publish", "--nats", nats.start().url, stdin="\n".join(map(json.dumps, copies)))
    say(nats, "ok")
    daemon = daemons.start("--nats", nats.url)
    eventually(lambda: [source["messages"] + source["duplicates"] for source in daemon.sources()], [2, 2])
    assert stored(workspace) == ["Hi", "ok"]
