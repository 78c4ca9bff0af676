// The gateway loads this module twice and runs different hooks in each copy, so it keeps no state.

import { call } from "./daemon.js";
import { lastBriefing, unpin } from "./fallback.js";
import { compressed, override, readRules } from "./rules.js";
import { readKey } from "./sessions.js";
import { denial } from "./tools.js";

const HEAD_CHARS = 20000;
const TAIL_CHARS = 5000;
const ERROR_CHARS = 1600;
const STILL_THE_SAME_CONTEXT = ["shutdown", "restart"];

export default {
  id: "cortexd",
  name: "cortexd",
  register(api) {
    const home = api.pluginConfig?.home ?? process.env.CORTEXD_HOME;
    if (!home) {
      api.logger?.warn?.("cortexd: the plugin has no `home`; run `cortexd install openclaw`");
      return;
    }
    const on = (name, handle) =>
      api.on(name, (event, context) => {
        const chat = chatOf({ ...event, ...context });
        return chat && handle(chat, event ?? {}, context ?? {});
      });
    const lose = (event) => async (chat) => {
      await unpin(home, chat); // also with the daemon down, the next turn must get a fresh briefing
      await call(home, { ...chat, event });
    };

    on("before_prompt_build", async (chat, { prompt }, { trigger = "user", modelId }) => {
      // A heartbeat asks nothing of memory, and may run on a cheaper model.
      const turn = trigger === "user" ? { prompt: shorten(prompt), model: modelId } : { prompt: "" };
      const told = await call(home, { ...chat, event: "prompt", ...turn });
      const briefing = told ? told.briefing : await lastBriefing(home, chat);
      return {
        ...(briefing && { appendSystemContext: briefing }),
        ...(told?.recall && { prependContext: told.recall }),
      };
    });
    on("before_model_resolve", async (chat, { prompt }, { trigger = "user" }) => {
      if (trigger !== "user" || !readRules(home).route) return undefined;
      const told = await call(home, { ...chat, event: "route", prompt: shorten(prompt) });
      return told?.model ? override(told.model) : undefined;
    });
    // The tool rules hold in every session, also for cron jobs and subagents.
    api.on("before_tool_call", (event) => {
      const blockReason = denial(String(event?.toolName), readRules(home).deny);
      return blockReason ? { block: true, blockReason } : undefined;
    });
    api.on("tool_result_persist", (event) => {
      const message = compressed(event?.message, readRules(home).limit);
      return message && { message };
    });
    on("before_compaction", lose("before_compaction"));
    on("after_compaction", lose("after_compaction"));
    on("before_reset", lose("reset"));
    // A reset after idle time comes with no before_reset.
    on("session_end", (chat, { reason }) => (STILL_THE_SAME_CONTEXT.includes(reason) ? undefined : lose("reset")(chat)));
    api.registerService?.(feed(api, home));
  },
};

/** Passes on each stored message. The daemon takes them only while it cannot read the gateway's database. */
function feed(api, home) {
  let unsubscribe;
  return {
    id: "cortexd-feed",
    start() {
      let sent = Promise.resolve();
      unsubscribe = api.runtime?.events?.onSessionTranscriptUpdate?.((update) => {
        const chat = update?.message && update.messageId && chatOf(update);
        if (!chat) return;
        const entry = { type: "message", id: update.messageId, message: withoutBulk(update.message) };
        sent = sent.then(() => call(home, { ...chat, event: "stored", entry }, 5000));
      });
    },
    stop() {
      unsubscribe?.();
    },
  };
}

/** Undefined where it is not known who will read the answer. */
function chatOf({ sessionKey, agentId }) {
  if (typeof sessionKey !== "string" || !sessionKey) return undefined;
  const key = readKey(sessionKey);
  return key.isMachine ? undefined : { host: "openclaw", session: sessionKey, agent: key.agent || agentId || "" };
}

/** Tool output, arguments, thinking and images are never stored, so they need not travel. An error's start tells its sort. */
function withoutBulk({ content, details, ...message }) {
  if (message.role === "toolResult") {
    return { ...message, content: message.isError ? String(content?.[0]?.text ?? "").slice(0, ERROR_CHARS) : "" };
  }
  const slim = (block) => (block?.type === "text" ? block : { type: block?.type });
  return { ...message, content: Array.isArray(content) ? content.map(slim) : content };
}

function shorten(prompt) {
  if (typeof prompt !== "string") return "";
  return prompt.length > HEAD_CHARS + TAIL_CHARS ? `${prompt.slice(0, HEAD_CHARS)} ${prompt.slice(-TAIL_CHARS)}` : prompt;
}
