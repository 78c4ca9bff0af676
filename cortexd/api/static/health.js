import { ratings } from "./actions.js";
import { chosen, get } from "./api.js";
import { badge, code, counted, empty, h, link, meta, moment, number, section, shorten, words } from "./dom.js";

/** The checkup reads the whole store and runs the hosts' hooks, so it is done once for an agent, and on request. */
const checkups = new Map();

function examine() {
  const agent = chosen.agent;
  const keep = (result) => checkups.set(agent, result) && dispatchEvent(new Event("corrected"));
  keep({ is_running: true });
  get("data/doctor").then(keep, (error) => keep({ error: error.status ? error.message : "The daemon did not answer." }));
}

export async function load() {
  if (!checkups.has(chosen.agent)) examine();
  const [status, policy] = await Promise.all([get("/v1/status"), get("data/policy")]);
  return { status, policy, checkup: checkups.get(chosen.agent) };
}

export function render({ status, policy, checkup }) {
  const left = [section("Doctor", 0, doctor(checkup)), section("Sources", 0, sources(status)), section("LLM", 0, llm(status))];
  return [
    h("h1", "Health"),
    meta(status.workspace, counted(status.messages, "message"), status.daemon.running ? `daemon ${status.daemon.pid}` : badge("no daemon", "P2")),
    h("div.columns.even", h("div", left), section("Recall policy", 0, recallPolicy(policy))),
  ];
}

const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? code(part) : part));

function doctor({ is_running: isRunning, error, findings, passed }) {
  const again = h("div.actions", h("button", { onclick: examine, "data-key": "examine" }, "Check again"));
  if (isRunning || error) return [empty(error ?? "Checking…"), error && again];
  const finding = ({ priority, problem, fix }) => h("li", h("div", badge(priority), " ", problem, meta(h("span", "Fix: ", withCode(fix)))));
  const fine = (text) => h("li", h("div", badge("ok", "up"), " ", text));
  return [h("ul.rows", findings.toSorted((a, b) => a.priority.localeCompare(b.priority)).map(finding), passed.map(fine)), again];
}

function sources({ sources: all, warnings }) {
  const source = (one) =>
    h(
      "li",
      h(
        "div",
        badge(one.state),
        " ",
        one.name,
        meta(one.lag ? `${number(one.lag)} ${one.lag_unit} behind` : "no lag", `${number(one.messages)} read`, one.rejected && `${number(one.rejected)} rejected`),
        [one.note, one.last_error].map((text) => text && meta(text)),
      ),
    );
  const warning = (text) => h("li", h("div", badge("warning", "P2"), " ", text));
  const advice = ["No transcript or NATS server is read. ", code("cortexd install"), " connects your agent."];
  return [all.length + warnings.length > 0 && h("ul.rows", all.map(source), warnings.map(warning)), !all.length && empty(advice)];
}

function llm({ llm: model, embeddings }) {
  const counts = Object.keys(model.today).map((name) =>
    h("tr", h("th", { scope: "row" }, words(name)), h("td", number(model.today[name])), h("td", number(model.total[name]))),
  );
  return [
    model.state === "off"
      ? empty("Off. Memory works without one; ", code("llm.enabled"), " adds one.")
      : [meta(badge(model.state), `${counted(model.backlog, "message")} behind`), [model.last_error, model.note].map((text) => text && meta(text))],
    (model.state !== "off" || model.total.calls > 0) && h("table", h("tr", h("td"), h("th", "today"), h("th", "in all")), counts),
    embeddings.state !== "off" && meta("Embeddings", badge(embeddings.state), counted(embeddings.vectors, "vector"), embeddings.last_error),
  ];
}

function recallPolicy({ mode, active, candidate, frames, rated_by: raters, recalls, texts, lineage }) {
  const rated = Object.values(raters).reduce((sum, count) => sum + count, 0);
  const unmet = lineage.find((one) => one.id === candidate)?.checks?.filter((check) => !check.passed) ?? [];
  const told = (id) => h("div", link(id, texts[id] ? `${id}: ${shorten(texts[id], 90)}` : id));
  const recall = (one) =>
    h(
      "li",
      h("div.whole", one.items.map(told), meta(badge(one.offered ? "offered" : "held back"), one.id, moment(one.date), words(one.family))),
      ratings(one),
    );
  return [
    h("p", active === "heuristic" ? "The built-in heuristic decides when recall speaks." : `${active} decides when recall speaks, where it has learned enough.`),
    meta(`mode ${mode}`, `${counted(frames, "recall")} on record`, `${number(rated)} rated`),
    candidate && [h("h3", `The candidate, ${candidate}, ${unmet.length ? "does not serve yet" : "passes every check"}`), h("ul", unmet.map(({ says }) => h("li", says)))],
    lineage.filter((one) => one.rollback).slice(0, 1).map((one) => h("p", `${one.id} no longer serves, since ${one.rollback}.`)),
    h("h3", "Latest recalls"),
    recalls.length ? h("ul.rows", recalls.map(recall)) : empty("None yet. Once recall has found something for a prompt, rate it here, and it learns."),
  ];
}
