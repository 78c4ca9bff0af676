"""Each server's dialect and each way of failing, over real HTTP."""

import json
import time
from datetime import UTC
from email.utils import formatdate

import pytest
from aiohttp import web

from cortexd.llm.chat import Chat
from cortexd.llm.failure import Blame, CallError
from cortexd.llm.key import find_key
from cortexd.llm.prompt import write_probe
from cortexd.llm.shape import SCHEMA
from cortexd.settings import load_settings
from tests.llm.server import ModelServer, completion, error, texts

GOOD = {"facts": [{"what": "fine"}]}
TEXT = json.dumps(GOOD)
KEY = "plain-key-0123456789"


async def ask(times=1, **settings):
    llm = load_settings(None, {("llm", name): value for name, value in settings.items()}).llm

    async def meter(*counts):
        pass

    chat = Chat(llm, meter)
    try:
        return [(await chat.ask(write_probe(llm, UTC))).value for _ in range(times)][-1]
    finally:
        await chat.transport.close()


def format_of(body):
    return body.get("response_format", {}).get("type")


def openai_reasoning(body):
    if "max_tokens" in body:
        return error(400, "'max_tokens' is not supported here. Use 'max_completion_tokens'.", param="max_tokens")
    if "temperature" in body:
        return error(400, "Only the default value is supported.", param="temperature", code="unsupported_value")
    return completion("", "length") if body["max_completion_tokens"] < 4000 else GOOD


def azure(body):
    if format_of(body) == "json_schema":
        return error(400, "response_format value as json_schema is enabled only for later versions")
    return GOOD if "json" in body["messages"][0]["content"].lower() else error(400, "must contain the word json")


def ollama(body):
    return completion(TEXT, reasoning='{"facts": []}') if body["temperature"] == 0 and "max_tokens" in body else "?"


def vllm(body):
    if "max_tokens" in body or "max_completion_tokens" in body:
        return error(400, "'max_tokens' or 'max_completion_tokens' is too large: maximum context length is 2048")
    return completion(TEXT, reasoning_content="hm")


def lm_studio(body):
    if format_of(body):
        return web.json_response({"error": "'response_format.type' must be 'text'"}, status=400)
    return f'<think>{{"facts": []}}</think>{TEXT}'


def anthropic(body):
    if "temperature" in body:
        return error(400, "`temperature` is deprecated for this model.")
    return error(400, "response_format.type: unexpected") if format_of(body) else f"Here:\n```json\n{TEXT}\n```\nBye."


def gemini(body):
    if format_of(body) == "json_schema":
        return web.json_response([{"error": {"code": 400, "message": "Unknown name at 'response_schema'"}}], status=400)
    return completion([{"type": "text", "text": TEXT}])


def validating(body):
    """Its complaint about one parameter repeats all the others."""
    complaint = {"detail": [{"loc": ["body", "response_format"], "msg": "extra", "input": body}]}
    if format_of(body):
        return web.json_response(complaint, status=422)
    return GOOD if "max_tokens" in body and "temperature" in body else "?"


@pytest.mark.parametrize(
    ("dialect", "first_calls"),
    [
        (openai_reasoning, 4),
        (azure, 2),
        (ollama, 1),
        (vllm, 3),
        (lm_studio, 3),
        (anthropic, 4),
        (gemini, 2),
        (validating, 3),
    ],
)
async def test_a_dialect_is_learnt_once(model, dialect, first_calls):
    model.answer = dialect
    assert await ask(times=2) == GOOD
    assert len(model.requests) == first_calls + 1


async def test_the_schema_is_one_that_every_server_takes(model):
    def check(schema):
        assert schema.keys() <= {"type", "properties", "required", "additionalProperties", "items", "enum"}
        if schema["type"] == "object":
            assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        children = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
        return len(schema.get("properties", ())) + sum(map(check, children))

    await ask()
    assert check(model.requests[0]["response_format"]["json_schema"]["schema"]) <= 100
    assert [key for key in SCHEMA["properties"] if f'"{key}"' not in model.requests[0]["messages"][0]["content"]] == []


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (f"Sure {{ok}}:\n```json\n{TEXT}\n```\nHope that helps {{}}", GOOD),
        ('```json\n{"facts": [{"what": "use ``` fences"}]}\n```', {"facts": [{"what": "use ``` fences"}]}),
        ('{"facts": [{"what": "cut </think> out"}]}', {"facts": [{"what": "cut </think> out"}]}),
        (f'<think>{{"facts": []}}</think>{TEXT}', GOOD),
        (f'so {{"facts": []}} maybe</think>\n{TEXT}', GOOD),
        (f'{{"notes": {TEXT}}}', GOOD),
        ("{}", {}),
    ],
)
async def test_json_is_found_in_what_surrounds_it(model, content, value):
    model.answer = lambda body: content
    assert await ask() == value


@pytest.mark.parametrize(
    ("response", "blame", "cause"),
    [
        (lambda: completion(""), Blame.UNCLEAR, "empty"),
        (lambda: completion(None, reasoning=TEXT), Blame.UNCLEAR, "empty"),
        (lambda: completion(f"<think>{TEXT}"), Blame.UNCLEAR, "empty"),
        (lambda: completion(None, refusal="No."), Blame.UNCLEAR, "refused"),
        (lambda: completion(TEXT, "content_filter"), Blame.UNCLEAR, "refused"),
        (lambda: completion("I cannot help with that."), Blame.UNCLEAR, "not the JSON"),
        (lambda: completion('{"facts": [{"quote": "x", "mood": "tense"}'), Blame.UNCLEAR, "not the JSON"),
        (lambda: completion('{"a":' * 100_000), Blame.UNCLEAR, "not the JSON"),
        (lambda: completion('{"facts": [', "length"), Blame.SIZE, "cut off"),
        (lambda: completion("x" * 2_000_000), Blame.UNCLEAR, "larger than"),
        (lambda: web.json_response({"choices": 3, "usage": []}), Blame.UNCLEAR, "no choices"),
        (lambda: web.Response(text="<html>"), Blame.UNCLEAR, "not a JSON object"),
        (lambda: error(200, "Provider returned error", code=502), Blame.UNCLEAR, "inside HTTP 200"),
        (lambda: error(200, "Rate limited", code=429), Blame.SERVER, "Rate limited"),
        (lambda: error(400, "request exceeds the available context size"), Blame.SIZE, "context size"),
        (lambda: error(400, "Something else"), Blame.UNCLEAR, "HTTP 400: Something else"),
        (lambda: error(400, "API key not valid"), Blame.SETUP, "not valid"),
        (lambda: error(401, "Unauthorized"), Blame.SETUP, "HTTP 401"),
        (lambda: error(402, "Pay up"), Blame.SETUP, "HTTP 402"),
        (lambda: error(404, "model 'x' not found"), Blame.SETUP, "not found"),
        (lambda: error(429, "Quota", code="insufficient_quota"), Blame.SETUP, "Quota"),
        (lambda: error(429, "Slow down"), Blame.SERVER, "HTTP 429"),
        (lambda: error(500, "Oops"), Blame.UNCLEAR, "HTTP 500"),
        (lambda: web.Response(status=503, text="Loading"), Blame.SERVER, "HTTP 503"),
    ],
)
async def test_a_failure_names_its_cause(model, response, blame, cause):
    model.answer = lambda body: response()
    with pytest.raises(CallError, match=cause) as caught:
        await ask()
    assert (caught.value.blame, len(model.requests)) == (blame, 1)


async def test_an_answer_that_loops_until_the_cap_is_kept_up_to_there(model):
    model.answer = lambda body: completion('{"rules": [], "facts": [' + '{"what": "fine"}, ' * 2 + '{"wh', "length")
    assert await ask() == {"rules": [], "facts": GOOD["facts"] * 2}


async def test_a_server_that_hangs_or_is_away(model):
    model.answer = model.hang
    with pytest.raises(CallError, match="no answer within 50 ms"):
        await ask(timeout_ms=50)
    model.stop()
    with pytest.raises(CallError, match="connection refused"):
        await ask()
    for endpoint in ("localhost:11434", "http://", "http://[", "http://127.0.0.1:port"):
        with pytest.raises(CallError, match="not an http or https URL"):
            await ask(endpoint=endpoint)


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (lambda: {"Retry-After": "1.5"}, 1.5, 1.5),
        (lambda: {"retry-after-ms": "250", "Retry-After": "9"}, 0.25, 0.25),
        (lambda: {"Retry-After": formatdate(time.time() + 600, usegmt=True)}, 400, 600),
        (lambda: {"Retry-After": "999999"}, 3600, 3600),
        (lambda: {"Retry-After": "nan"}, 0, 0),
    ],
)
async def test_retry_hints(model, headers, least, most):
    model.answer = lambda body: error(429, "Slow down", headers())
    with pytest.raises(CallError) as caught:
        await ask()
    assert least <= caught.value.retry_after <= most


async def test_conversation_follows_no_redirect_and_no_proxy_on_this_machine(model, monkeypatch):
    with ModelServer() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        model.answer = lambda body: web.Response(status=307, headers={"Location": f"{other.url}/chat/completions"})
        with pytest.raises(CallError, match="HTTP 307"):
            await ask()
    assert (len(model.requests), other.requests) == (1, [])


async def test_an_error_repeats_neither_the_key_nor_the_conversation(model):
    model.answer = lambda body: error(401, f"Bad {KEY} for input: {texts(body)[0]}")
    with pytest.raises(CallError) as caught:
        await ask(api_key=KEY)
    assert str(caught.value) == "HTTP 401: Bad [redacted] for input: …"
    assert model.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_where_the_key_comes_from(tmp_path, monkeypatch):
    def key(**settings):
        return find_key(load_settings(None, {("llm", name): value for name, value in settings.items()}).llm)

    monkeypatch.setenv("OPENAI_API_KEY", "lying-around")
    assert key() == ""
    assert key(api_key_env="OPENAI_API_KEY") == "lying-around"
    (tmp_path / "key").write_text("from-a-file\r\n", encoding="utf-16")
    assert key(api_key_file="key") == "from-a-file"
    (tmp_path / "llm_api_key").write_text("from-systemd\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert key() == "from-systemd"
    monkeypatch.setenv("CORTEXD_LLM__API_KEY", "from-the-environment")
    assert key() == "from-the-environment"
    monkeypatch.delenv("CORTEXD_LLM__API_KEY")
    for wrong in ({"api_key_env": KEY}, {"api_key_file": KEY}, {"api_key": f"{KEY}\nsecond line"}):
        with pytest.raises(CallError) as caught:
            key(**wrong)
        assert KEY not in str(caught.value)
