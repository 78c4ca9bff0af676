/** What a session key, `agent:<id>:<rest>`, says. cortexd/formats/session_keys.py must agree. */
export function readKey(key) {
  const [scheme, agent = "", ...rest] = key.split(":");
  const has = (...words) => scheme === "agent" && words.some((word) => rest.includes(word));
  return {
    agent: scheme === "agent" ? agent : "",
    isMachine: has("cron", "subagent") || (scheme === "agent" && rest[0] === "hook"),
    // A group, or a direct chat with someone who need not be the owner.
    isGuarded: has("group", "channel", "direct", "dm"),
  };
}
