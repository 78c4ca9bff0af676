// What the settings ask of a turn. They are read from a file, so that they hold while the daemon is down.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { compressPart, size, sum } from "./tools.js";

/** Never throws: the gateway blocks a tool whose hook fails. */
export function readRules(home) {
  try {
    const { deny, max_chars: limit, route } = JSON.parse(readFileSync(join(home, "turn-rules.json"), "utf8"));
    return { deny: deny.map(String), limit: Number(limit), route: route === true };
  } catch {
    return { deny: [], limit: 0, route: false };
  }
}

/** Undefined if the result stays as it is. */
export function compressed(message, limit) {
  const isText = (block) => block?.type === "text" && typeof block.text === "string";
  const blocks = Array.isArray(message?.content) ? message.content : [];
  const total = sum(blocks.filter(isText).map(({ text }) => size(text)));
  if (!limit || total <= limit) return undefined;
  const cut = (block) => (isText(block) ? { ...block, text: compressPart(block.text, total, limit) } : block);
  return { ...message, content: blocks.map(cut) };
}

/** `provider/model`, as OpenClaw's own settings name one. Without a provider, the session's stays. */
export function override(name) {
  const [provider, ...rest] = name.split("/");
  return rest.length ? { providerOverride: provider, modelOverride: rest.join("/") } : { modelOverride: name };
}
