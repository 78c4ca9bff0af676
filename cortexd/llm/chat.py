"""A chat completion that gives a JSON object, in whichever dialect the server speaks.

A request starts out with all that a good server takes. When the server names a parameter that it does
not like, that is swapped or dropped, for this call and all later ones.
"""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from cortexd.llm.failure import Blame, CallError
from cortexd.llm.prompt import Prompt, reply_tokens
from cortexd.llm.shape import SCHEMA
from cortexd.llm.transport import RejectedError, Transport
from cortexd.settings.schema import Llm

_MAX_BYTES = 1024 * 1024
_MAX_REPLY_TOKENS = 16_384
_OBJECTS_TRIED = 200
_FORMATS = ("json_schema", "json_object", "")
_CAPS = ("max_tokens", "max_completion_tokens", "")
_NAMES_FORMAT = re.compile(r"response.?(?:format|schema|mime)|json.?(?:schema|object|mode)|structured output", re.I)
_ENTRY = re.compile(r"\{[^{}]*\}")
_LOOP_CHARS = 100_000
_THINKING = re.compile(r"\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.S)

Meter = Callable[[int, int, int], Awaitable[None]]
"""Takes calls, prompt tokens and reply tokens. Raises CallError if no call is left."""


@dataclass(frozen=True, slots=True)
class Dialect:
    reply_tokens: int
    format: str = _FORMATS[0]
    cap: str = _CAPS[0]
    temperature: bool = True

    def __str__(self) -> str:
        parts = (
            self.format or "no response_format",
            self.cap or "no token cap",
            "no " * (not self.temperature) + "temperature",
        )
        return ", ".join(parts)

    def avoiding(self, complaint: str) -> "Dialect":
        """The next thing to try; itself if the complaint names nothing that could be changed."""
        if self.cap and self.cap in complaint:
            return replace(self, cap=_CAPS[_CAPS.index(self.cap) + 1])
        if self.temperature and "temperature" in complaint.lower():
            return replace(self, temperature=False)
        if self.format and _NAMES_FORMAT.search(complaint):
            return replace(self, format=_FORMATS[_FORMATS.index(self.format) + 1])
        return self


@dataclass(frozen=True, slots=True)
class Answer:
    value: dict[str, Any]
    prompt_tokens: int
    """As the server counted them; 0 if it did not say."""


class Chat:
    def __init__(self, settings: Llm, meter: Meter) -> None:
        self.transport, self.dialect = Transport(settings), Dialect(reply_tokens(settings))
        self._settings, self._meter = settings, meter

    async def ask(self, prompt: Prompt) -> Answer:
        """Raises CallError."""
        self.transport.prepare()
        while True:
            dialect = self.dialect
            await self._meter(1, 0, 0)
            try:
                body = await self.transport.post("/chat/completions", self._request(prompt, dialect), _MAX_BYTES)
            except RejectedError as rejection:
                if (other := dialect.avoiding(rejection.words)) == dialect:
                    raise
                self._learn(dialect, other)
                continue
            except CallError as error:
                if error.blame is Blame.AWAY:
                    await self._meter(-1, 0, 0)
                raise
            usage = _object(body.get("usage"))
            read, written = (_count(usage.get(name)) for name in ("prompt_tokens", "completion_tokens"))
            await self._meter(0, read, written)
            choices = body.get("choices")
            choice = _object(choices[0] if isinstance(choices, list) and choices else None)
            content = self.transport.without_key(_content(_object(choice.get("message"))))
            # A reasoning model spends the cap on thought, before the first word of its answer.
            if choice.get("finish_reason") == "length" and not content and dialect.reply_tokens < _MAX_REPLY_TOKENS:
                self._learn(dialect, replace(dialect, reply_tokens=min(dialect.reply_tokens * 4, _MAX_REPLY_TOKENS)))
                continue
            return Answer(_value(choice, content, prompt.schema), read)

    def _learn(self, tried: Dialect, better: Dialect) -> None:
        if self.dialect == tried:  # else a call beside this one has learnt it already
            self.dialect = better

    def _request(self, prompt: Prompt, dialect: Dialect) -> dict[str, Any]:
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        request: dict[str, Any] = {"model": self._settings.model, "messages": messages}
        if dialect.cap:
            request[dialect.cap] = dialect.reply_tokens
        if dialect.temperature:
            request["temperature"] = 0
        if dialect.format:
            request["response_format"] = {"type": dialect.format}
        if dialect.format == "json_schema":
            request["response_format"]["json_schema"] = {"name": "notes", "strict": True, "schema": prompt.schema}
        return request


def find_object(text: str, schema: dict[str, Any] = SCHEMA) -> dict[str, Any] | None:
    """The last JSON object in a reply that has our keys, whatever prose and fences stand around it."""
    decoder, found, at = json.JSONDecoder(strict=False), None, 0
    for _ in range(_OBJECTS_TRIED):
        if (at := text.find("{", at)) < 0:
            break
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            value, end = {}, at
        is_ours = value.keys() & schema["properties"] and "quote" not in value
        found, at = (value, end) if is_ours or text == "{}" else (found, at + 1)
    return found


def _before_a_loop(text: str) -> dict[str, Any] | None:
    """Small models can repeat one entry until the cap. A smaller batch would not cure that, so the rest is kept."""
    entries = list(_ENTRY.finditer(text, 0, _LOOP_CHARS))
    said = [re.sub(r"[\s\d]", "", entry[0]) for entry in entries]
    return find_object(f"{text[: entries[-1].end()]}]}}") if said and said.count(said[-1]) > 1 else None


def _content(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(text for part in content if isinstance(text := _object(part).get("text"), str))
    text = content if isinstance(content, str) else ""
    if thinking := _THINKING.match(text):
        return text[thinking.end() :].strip()
    # Some chat templates open the block themselves.
    return (text if text.lstrip().startswith("{") else text.rpartition("</think>")[2]).strip()


def _value(choice: dict[str, Any], content: str, schema: dict[str, Any]) -> dict[str, Any]:
    ending = choice.get("finish_reason")
    if not choice:
        raise CallError(Blame.UNCLEAR, "the reply has no choices", "check that llm.endpoint is OpenAI-compatible")
    if choice.get("error") or ending == "error":
        raise CallError(Blame.UNCLEAR, "the provider failed while it was answering")
    if _object(choice.get("message")).get("refusal") or ending == "content_filter":
        raise CallError(Blame.UNCLEAR, "the model refused to answer")
    if ending == "length":
        if (before_the_loop := _before_a_loop(content)) is not None:
            return before_the_loop
        raise CallError(Blame.SIZE, "the answer was cut off at the token limit", "raise llm.context_tokens")
    if not content:
        raise CallError(Blame.UNCLEAR, "the answer is empty", "try a model that does not only reason")
    if (value := find_object(content, schema)) is None:
        raise CallError(Blame.UNCLEAR, "the answer is not the JSON that was asked for", "try a larger model")
    return value


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int:
    return value if isinstance(value, int) and 0 < value < 10**9 else 0
