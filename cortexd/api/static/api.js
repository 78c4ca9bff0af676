// Talks to the daemon. The token is kept for this tab alone, and is no cookie: those go to every port of a host.

const RETRY_MS = 1000;

export class Refusal extends Error {
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

export const chosen = {
  get agent() {
    return sessionStorage.getItem("agent") ?? "";
  },
  set agent(name) {
    sessionStorage.setItem("agent", name);
  },
};

/** Trades the link's code for a token, and takes the code out of the address. */
export async function signIn() {
  const given = new URLSearchParams(location.search);
  history.replaceState(null, "", `${location.pathname}${location.hash || "#/now"}`);
  if (!given.has("code")) return;
  const response = await fetch("session", { method: "POST", body: given.get("code") });
  if (!response.ok) return;
  sessionStorage.setItem("token", (await response.json()).token);
  chosen.agent = given.get("agent") ?? "";
}

async function send(path, query, options) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const fields = Object.entries({ agent: chosen.agent, ...query }).filter(([, value]) => value !== "" && value != null);
  const response = await fetch(`${path}?${new URLSearchParams(fields)}`, { headers, ...options });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

export const get = async (path, query) => (await send(path, query)).json();
export const post = async (path, body) => (await send(path, {}, { method: "POST", body: JSON.stringify(body) })).json();

/** Calls `onChange` for each change of the chosen agent, and connects again for as long as it takes. */
export async function follow(signal, onChange, onState) {
  while (!signal.aborted) {
    try {
      const reader = (await send("/v1/changes", {}, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
      onState("live");
      for (let part; !(part = await reader.read()).done; ) if (part.value.trim() !== ":") onChange();
    } catch (error) {
      if (error.status === 401) return onState("signed out");
    }
    if (!signal.aborted) onState("reconnecting");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
