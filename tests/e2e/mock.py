"""A model that says "Noted." in the hosts' three streaming dialects, or calls a tool, and keeps what it was sent."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "Noted."


def chat_completions(name, tool, given):
    call = {"index": 0, "id": name, "type": "function", "function": {"name": tool, "arguments": given}}
    said, reason = ({"tool_calls": [call]}, "tool_calls") if tool else ({"content": REPLY}, "stop")
    for delta, stop in ((said, None), ({}, reason)):
        yield {"id": name, "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}


def messages(name, tool, given):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    block = {"type": "tool_use", "id": name, "name": tool, "input": {}} if tool else {"type": "text", "text": ""}
    delta = {"type": "input_json_delta", "partial_json": given} if tool else {"type": "text_delta", "text": REPLY}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(name, tool, given):
    item = {"id": name, "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
    item = {"type": "function_call", "call_id": name, "name": tool, "arguments": given} if tool else item
    yield {"type": "response.created", "response": {"id": name}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": name}}


DIALECTS = {"/v1/chat/completions": chat_completions, "/v1/messages": messages, "/v1/responses": responses}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (dialect := DIALECTS.get(self.path.partition("?")[0])):
            return self.send_error(404)
        self.server.requests.append(request := json.loads(body))
        tool, given = self.server.calls.pop(0) if self.server.calls and request.get("tools") else ("", {})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(f"msg_{uuid.uuid4().hex}", tool, json.dumps(given)):
            named = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{named}data: {json.dumps(event)}\n\n".encode())
        return self.wfile.write(b"data: [DONE]\n\n" * (dialect is chat_completions))

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.url = [], f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        """The name and the arguments of each tool that it is to call next."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def turn_with(self, prompt):
        """The first request for that prompt that offers tools, as JSON text. The others ask for titles and the like."""
        texts = (json.dumps(request, ensure_ascii=False) for request in self.requests if request.get("tools"))
        return next((text for text in texts if prompt in text), "")
