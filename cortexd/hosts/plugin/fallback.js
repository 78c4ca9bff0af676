// The briefings that the daemon keeps on disk. cortexd/views/kept_briefings.py describes them.

import { createHash } from "node:crypto";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";

import { readKey } from "./sessions.js";

export async function lastBriefing(home, chat) {
  const folder = await folderOf(home, chat);
  if (!folder) return "";
  const own = (await read(fileOf(folder, chat, "pin"))) ?? (await read(fileOf(folder, chat, "last")));
  const text = own || readKey(chat.session).isGuarded ? own?.text : (await read(join(folder, "last.json")))?.openclaw;
  return typeof text === "string" ? text : "";
}

export async function unpin(home, chat) {
  const folder = await folderOf(home, chat);
  if (folder) await rm(fileOf(folder, chat, "pin"), { force: true }).catch(() => {});
}

async function folderOf(home, { agent }) {
  const store = (await read(join(home, "stores.json")))?.[agent || "main"];
  return typeof store === "string" ? join(store, "briefings") : undefined;
}

function fileOf(folder, { session }, kind) {
  return join(folder, `${createHash("sha256").update(session).digest("hex")}.${kind}.json`);
}

async function read(path) {
  try {
    return JSON.parse(await readFile(path, "utf8"));
  } catch {
    return undefined;
  }
}
