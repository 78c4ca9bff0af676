// Chooses the view by the address, and draws it again whenever memory changes.

import { chosen, follow, get, signIn } from "./api.js";
import { code, empty, h } from "./dom.js";
import * as health from "./health.js";
import * as history from "./history.js";
import * as item from "./item.js";
import * as now from "./now.js";
import * as search from "./search.js";

const VIEWS = { now, history, search, item, health };
const PAUSE_MS = 250;
/** What is overdue, and how sources are doing, changes with no change of memory. */
const TICK_MS = 5000;
const [main, picker, state] = ["main", "#agent", "#link"].map((name) => document.querySelector(name));

let [shown, isDrawing, isOwed, following] = [{}, false, false, undefined];

function place() {
  const [path, query] = location.hash.slice(2).split("?");
  return { name: Object.hasOwn(VIEWS, path) ? path : "now", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** One at a time, and with a pause after each, so that a backlog does not keep the daemon answering the page. */
async function refresh() {
  isOwed = true;
  if (isDrawing) return;
  for (isDrawing = true; isOwed; ) {
    isOwed = false;
    await draw();
    if (isOwed && shown.at === here()) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  isDrawing = false;
}

const here = () => `${chosen.agent} ${location.hash}`;

async function draw() {
  const [{ name, params }, at] = [place(), here()];
  let data;
  try {
    data = await VIEWS[name].load(params);
  } catch (error) {
    if (!error.status && shown.at === at) return; // the last picture is better than none
    data = { failure: error.status ? error.message : "The daemon does not answer yet.", status: error.status };
  }
  const picture = JSON.stringify(data);
  if (at !== here() || (at === shown.at && picture === shown.picture)) return;
  const parts = data.failure ? failure(data) : VIEWS[name].render(data, params);
  keepingThePlace(() => main.replaceChildren(...parts.filter(Boolean)));
  if (shown.name && (shown.name !== name || shown.id !== params.id)) {
    scrollTo(0, 0);
    (main.querySelector("[type=search]") ?? main).focus({ preventScroll: true });
  }
  shown = { at, name, id: params.id, picture };
  document.title = `${main.querySelector("h1")?.textContent ?? ""} · cortexd`;
  for (const tab of document.querySelectorAll("header nav a")) tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
}

function failure({ failure: cause, status }) {
  if (status === 401) return [h("h1", "Signed out"), empty("Run ", code("cortexd ui"), " for a new link.")];
  return [h("h1", status === 404 ? "Not here" : "Something is wrong"), empty(cause)];
}

/** The focus, what is being typed and what is scrolled outlast a redraw. */
function keepingThePlace(change) {
  const find = (key) => main.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const focused = main.contains(document.activeElement) ? document.activeElement : null;
  const scrolled = [...main.querySelectorAll("pre[data-key]")].map((one) => [one.dataset.key, one.scrollTop]);
  change();
  for (const [key, top] of scrolled) find(key)?.scrollTo(0, top);
  const again = focused?.dataset.key && find(focused.dataset.key);
  if (again?.type === "search") {
    again.value = focused.value;
    again.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
  (again || (focused && main))?.focus({ preventScroll: true });
}

async function listAgents() {
  const names = (await get("/v1/agents", { agent: "" }).catch(() => [])).map((agent) => agent.name);
  const current = chosen.agent || "main";
  const all = [...new Set([...names, current])].sort();
  if (all.join() !== [...picker.options].map((one) => one.value).join() && (names.length || !picker.length)) {
    picker.replaceChildren(...all.map((name) => h("option", { value: name, selected: name === current }, name)));
  }
}

function connect() {
  following?.abort();
  following = new AbortController();
  follow(following.signal, refresh, (text) => {
    state.textContent = state.dataset.state = text;
    if (text === "signed out") refresh();
  });
}

await signIn();
addEventListener("hashchange", refresh);
addEventListener("corrected", refresh);
picker.addEventListener("change", () => {
  chosen.agent = picker.value;
  // Ids and pages belong to one agent, and so does an offer to undo.
  document.querySelector("#toast").replaceChildren();
  location.hash = `#/${place().name === "item" ? "now" : place().name}`;
  connect();
  refresh();
});
setInterval(() => document.hidden || Promise.all([refresh(), listAgents()]), TICK_MS);
connect();
await Promise.all([refresh(), listAgents()]);
