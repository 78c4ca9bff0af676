// The corrections. Those that can be undone take one click; the others ask in a dialog.

import { get, post } from "./api.js";
import { counted, h, shorten } from "./dom.js";

const CLOSABLE = ["thread", "commitment", "wait"];
const LASTING = ["decision", "rule", "fact"];
const ASIDE = ["dismissed", "superseded", "doubtful", "retired", "quarantined"];
const ENDS = { commitment: "Due", decision: "Holds until", rule: "Holds until", fact: "Holds until" };
const DETAILS = { thread: "Summary", decision: "Why", fact: "Subject" };
const PRIORITIES = ["low", "medium", "high", "critical"];
const TOAST_MS = 10000;
const LISTED = 20;

let toastTimer;

function toast(text, undo, tone) {
  const holder = document.querySelector("#toast");
  const button = undo && h("button", { onclick: () => attempt(undo) }, "Undo");
  holder.replaceChildren(h("p", { "data-tone": tone }, h("span", text), button));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => holder.replaceChildren(), TOAST_MS);
}

async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(error.status ? error.message : "The daemon did not answer. Look whether the change was made.", null, "bad");
  }
  dispatchEvent(new Event("corrected"));
}

/** Resolves to the form's fields, or to null if it is cancelled. */
function ask(title, confirm, ...content) {
  const cancel = h("button", { type: "button", onclick: () => dialog.close("") }, "Cancel");
  const tone = confirm.startsWith("Forget") ? "danger" : "primary";
  const form = h("form", { method: "dialog" }, h("h2", title), content, h("div.actions", cancel, h(`button.${tone}`, { value: "yes" }, confirm)));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    }),
  );
}

const field = (label, input) => h("label", label, input);

async function step(verb, id, done, opposite) {
  await post(`/v1/${verb}`, { id });
  toast(`${id} is ${done}.`, opposite && (() => step(opposite, id, "as it was")));
}

async function edit({ id }) {
  const item = await get("/v1/why", { id });
  const option = (level) => h("option", { selected: level === item.priority }, level);
  const given = await ask(
    `Edit ${id}`,
    "Save",
    field("Text", h("textarea", { name: "text", required: true, maxlength: 240, rows: 3 }, item.text)),
    DETAILS[item.kind] && field(DETAILS[item.kind], h("input", { name: "detail", value: item.detail, maxlength: 240 })),
    field("Priority", h("select", { name: "priority" }, PRIORITIES.map(option))),
    ENDS[item.kind] && field(ENDS[item.kind], h("input", { name: "due", type: "date", value: item.due })),
  );
  // A field that is sent stays as it is for good, so only what was changed is.
  const changes = Object.entries(given ?? {}).filter(([name, value]) => value !== (item[name] ?? ""));
  if (!changes.length) return;
  await post("/v1/edit", { id, ...Object.fromEntries(changes) });
  toast(`${id} is saved.`);
}

async function merge({ id, kind, text }) {
  const [alike, latest] = await Promise.all([
    get("/v1/search", { q: text, kind, limit: LISTED }),
    get("data/items", { kind }),
  ]);
  const others = new Map([...alike, ...latest.items].map((one) => [one.id, one]));
  const choices = [...others.values()].filter((one) => one.id !== id && one.status !== "superseded");
  if (!choices.length) return toast(`There is no other ${kind} to merge it into.`);
  const option = (one) => h("option", { value: one.id }, `${one.id}: ${shorten(one.text, 70)}`);
  const given = await ask(
    `Merge ${id}`,
    "Merge",
    h("p", `“${text}” becomes part of the one that you choose. This cannot be undone.`),
    field("Into", h("select", { name: "into" }, choices.map(option))),
  );
  if (!given) return;
  await post("/v1/merge", { id, ...given });
  toast(`${id} is now part of ${given.into}.`);
}

async function promote({ id }, undo = false) {
  const { changed, warnings } = await post("/v1/promote", { ids: [id], undo });
  const told = undo ? `${id} is out of MEMORY.md.` : `${id} is ${changed.length ? "now" : "already"} in MEMORY.md.`;
  if (warnings.length) toast(warnings[0], null, "bad");
  else toast(told, !undo && changed.length && (() => promote({ id }, true)));
}

async function forget({ id }) {
  const { items, passages, out_of_reach: beyond } = await post("/v1/forget", { id, dry_run: true });
  const listed = (entries, noun) =>
    entries.length > 0 && [
      h("h3", counted(entries.length, noun)),
      h("ul.plain", entries.slice(0, LISTED).map((one) => h("li", `${one.id}: ${shorten(one.text, 160)}`))),
    ];
  const note = h("p.meta", `Out of reach: ${beyond.join("; ")}. A large memory takes minutes.`);
  if (!(await ask(`Forget ${id}?`, "Forget for good", listed(items, "item"), listed(passages, "passage"), note))) return;
  toast(`Forgetting ${id}…`);
  await post("/v1/forget", { id });
  if (location.hash.startsWith("#/item")) location.hash = "#/now";
  toast(`${id} is forgotten.`);
}

/** Each with whether it applies to an item. */
const ACTIONS = {
  Close: [(i) => CLOSABLE.includes(i.kind) && i.status === "open", (i) => step("close", i.id, "closed", "reopen")],
  Reopen: [(i) => CLOSABLE.includes(i.kind) && i.status === "closed", (i) => step("reopen", i.id, "open", "close")],
  Reinstate: [(i) => ASIDE.includes(i.status), (i) => step("reinstate", i.id, "reinstated")],
  Edit: [(i) => i.kind !== "message", edit],
  Merge: [(i) => i.kind !== "message" && ["open", "closed"].includes(i.status), merge],
  Promote: [(i) => LASTING.includes(i.kind) && i.status === "open" && i.scope !== "global", promote],
  Dismiss: [(i) => (i.kind === "message" ? !i.status : i.status !== "dismissed"), (i) => step("dismiss", i.id, "dismissed", "reinstate")],
  Forget: [() => true, forget],
};

function button(label, about, action, attributes) {
  const named = { "aria-label": `${label} ${about}`, "data-key": `${label} ${about}` };
  return h("button", { ...named, ...attributes, onclick: () => attempt(action) }, label);
}

export function actions(item, ...only) {
  const offered = Object.entries(ACTIONS).filter(([name, [fits]]) => fits(item) && (!only.length || only.includes(name)));
  return h("div.actions", offered.map(([name, [, action]]) => button(name, item.id, () => action(item))));
}

export function ratings({ id, offered, label }) {
  const rate = async (verdict) => {
    await post("/v1/feedback", { id, verdict });
    toast(`${id} is rated ${verdict}.`);
  };
  const verdicts = offered ? ["Helpful", "Noise", "Harmful"] : ["Missed"];
  const one = (name) => button(name, id, () => rate(name.toLowerCase()), { "aria-pressed": String(label === name.toLowerCase()) });
  return h("div.actions", verdicts.map(one));
}
