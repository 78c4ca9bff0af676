// The plugin against a stand-in for the daemon: node --test tests/hosts/plugin.test.mjs

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import plugin from "../../cortexd/hosts/plugin/index.js";
import { readKey } from "../../cortexd/hosts/plugin/sessions.js";

const MAIN = { sessionKey: "agent:main:main", trigger: "user" };
const GROUP = { sessionKey: "agent:main:telegram:group:-100", trigger: "user" };
const answering = (response) => response.end(JSON.stringify({ briefing: "live", recall: "recalled" }));

async function setUp(t, answer = answering, pid = process.pid) {
  const home = mkdtempSync(join(tmpdir(), "cortexd-"));
  const [calls, hooks, feed] = [[], {}, {}];
  const server = createServer(async (request, response) => {
    calls.push({ token: request.headers.authorization, ...(await json(request)) });
    answer(response);
    server.emit(`call ${calls.length}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.closeAllConnections();
    server.close();
    rmSync(home, { recursive: true });
  });
  const save = (name, value) => writeFileSync(join(home, name), JSON.stringify(value));
  mkdirSync(join(home, "briefings"));
  save("daemon.json", { url: `http://127.0.0.1:${server.address().port}`, token: "t0", pid });
  save("stores.json", { main: home });
  save("briefings/last.json", { openclaw: "last" });
  plugin.register({
    pluginConfig: { home },
    on: (name, handle) => (hooks[name] = handle),
    registerService: (service) => service.start(),
    runtime: { events: { onSessionTranscriptUpdate: (listener) => void (feed.send = listener) } },
  });
  const keep = ({ sessionKey }, kind, text) =>
    save(`briefings/${createHash("sha256").update(sessionKey).digest("hex")}.${kind}.json`, { text });
  return { home, calls, hooks, feed, server, keep, turn: (context) => hooks.before_prompt_build({ prompt: "hi" }, context) };
}

test("the briefing goes to the system context, and recall to the prompt", async (t) => {
  const { calls, turn } = await setUp(t);
  assert.deepEqual(await turn(MAIN), { appendSystemContext: "live", prependContext: "recalled" });
  await turn({ ...MAIN, trigger: "heartbeat" });
  const asked = { token: "Bearer t0", host: "openclaw", session: MAIN.sessionKey, agent: "main", event: "prompt" };
  assert.deepEqual(calls, [
    { ...asked, prompt: "hi" },
    { ...asked, prompt: "" },
  ]);
});

test("a job, a subagent or an unknown reader is told nothing", async (t) => {
  const { calls, turn } = await setUp(t);
  for (const sessionKey of ["agent:main:cron:1", "agent:main:subagent:1", undefined]) {
    assert.equal(await turn({ sessionKey }), undefined);
  }
  assert.deepEqual(calls, []);
});

for (const [fault, answer] of Object.entries({
  "never answers": () => {},
  "stops halfway": (response) => response.write('{"briefing": "li'),
  "hangs up": (response) => response.destroy(),
  refuses: (response) => response.writeHead(503).end('{"error": "full"}'),
  "sends no JSON": (response) => response.end("<html>"),
})) {
  test(`the last briefing serves when the daemon ${fault}`, async (t) => {
    assert.deepEqual(await (await setUp(t, answer)).turn(MAIN), { appendSystemContext: "last" });
  });
}

test("nothing is sent to the port of a daemon that has died", async (t) => {
  const { calls, turn } = await setUp(t, answering, spawnSync(process.execPath, ["--version"]).pid);
  assert.deepEqual(await turn(MAIN), { appendSystemContext: "last" });
  assert.deepEqual(calls, []);
});

test("on the fallback the pin holds until a reset, and a group never gets the owner's", async (t) => {
  const { home, hooks, keep, turn } = await setUp(t);
  rmSync(join(home, "daemon.json"));
  keep(MAIN, "pin", "pinned");
  await hooks.session_end({ reason: "shutdown" }, MAIN);
  assert.deepEqual(await turn(MAIN), { appendSystemContext: "pinned" });
  await hooks.session_end({ reason: "idle" }, MAIN);
  assert.deepEqual(await turn(MAIN), { appendSystemContext: "last" });
  assert.deepEqual(await turn(GROUP), {});
  keep(GROUP, "last", "the group's");
  assert.deepEqual(await turn(GROUP), { appendSystemContext: "the group's" });
  assert.deepEqual(await turn({ sessionKey: "agent:ops:main" }), {});
});

test("compactions and resets are reported", async (t) => {
  const { calls, hooks } = await setUp(t);
  for (const name of ["before_compaction", "after_compaction", "before_reset"]) await hooks[name]({}, MAIN);
  assert.deepEqual(
    calls.map((call) => call.event),
    ["before_compaction", "after_compaction", "reset"],
  );
});

test("stored messages are passed on in order, without tool output", async (t) => {
  const { calls, feed, server } = await setUp(t);
  const done = once(server, "call 2");
  feed.send({ ...MAIN });
  feed.send({ ...MAIN, messageId: "a", message: { role: "assistant", content: [{ type: "toolCall", arguments: "x" }] } });
  feed.send({ ...MAIN, messageId: "b", message: { role: "toolResult", content: "private", details: "private" } });
  await done;
  assert.deepEqual(
    calls.map((call) => call.entry),
    [
      { type: "message", id: "a", message: { role: "assistant", content: [{ type: "toolCall" }] } },
      { type: "message", id: "b", message: { role: "toolResult", content: "" } },
    ],
  );
});

test("session keys are read as the daemon reads them", () => {
  const cases = JSON.parse(readFileSync(new URL("session_keys.json", import.meta.url)));
  for (const [key, expected] of Object.entries(cases)) assert.deepEqual(readKey(key), expected);
});

test("routing and the tool rules are off until the rules turn them on", async (t) => {
  const { home, calls, hooks } = await setUp(t);
  const result = { message: { role: "toolResult", content: [{ type: "text", text: "x".repeat(50000) }] } };
  for (const rules of [undefined, "{broken", "null"]) {
    if (rules) writeFileSync(join(home, "turn-rules.json"), rules);
    assert.equal(await hooks.before_model_resolve({ prompt: "hi" }, MAIN), undefined);
    assert.equal(hooks.before_tool_call({ toolName: "exec" }, MAIN), undefined);
    assert.equal(hooks.tool_result_persist(result, MAIN), undefined);
  }
  assert.deepEqual(calls, []);
});

test("the tool rules need no daemon, answer at once, and hold for cron jobs", async (t) => {
  const { home, calls, hooks } = await setUp(t);
  writeFileSync(join(home, "turn-rules.json"), JSON.stringify({ deny: ["ex*"], max_chars: 12000, route: false }));
  const cron = { sessionKey: "agent:main:cron:1" };
  assert.equal(hooks.before_tool_call({ toolName: "exec" }, cron).block, true);
  assert.match(hooks.before_tool_call({ toolName: "exec" }, MAIN).blockReason, /ex\*/);
  assert.equal(hooks.before_tool_call({ toolName: "read" }, MAIN), undefined);
  const [text, image] = [{ type: "text", text: "x".repeat(10000) }, { type: "image", data: "y".repeat(50000) }];
  assert.equal(hooks.tool_result_persist({ message: { content: [text, image] } }, cron), undefined);
  const { message } = hooks.tool_result_persist({ message: { toolName: "read", content: [text, image, text] } }, cron);
  assert.deepEqual([message.toolName, message.content[1]], ["read", image]);
  assert.ok(message.content[0].text.length + message.content[2].text.length < 12000);
  assert.equal(hooks.tool_result_persist(undefined, cron), undefined);
  assert.deepEqual(calls, []);
});

test("a person's prompt is routed, and the model stays if the daemon names none", async (t) => {
  const models = ["cloud/vendor/large", "small", ""];
  const naming = (response) => response.end(JSON.stringify({ briefing: "", recall: "", model: models.shift() }));
  const { home, calls, hooks } = await setUp(t, naming);
  writeFileSync(join(home, "turn-rules.json"), JSON.stringify({ deny: [], max_chars: 0, route: true }));
  const route = (context) => hooks.before_model_resolve({ prompt: "hi" }, context);
  assert.equal(await route({ ...MAIN, trigger: "heartbeat" }), undefined);
  assert.deepEqual(await route(MAIN), { providerOverride: "cloud", modelOverride: "vendor/large" });
  assert.deepEqual(await route(MAIN), { modelOverride: "small" });
  assert.equal(await route(MAIN), undefined);
  assert.deepEqual([calls.length, calls[0].event, calls[0].prompt], [3, "route", "hi"]);
});
