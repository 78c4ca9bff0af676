// Tool rules. cortexd/turn/tools.py explains them, and tests/turn/tool_cases.json holds both to one behaviour.
// Lengths are in code points, as Python's are.

const HEAD_TENTHS = 6;
const TAIL_TENTHS = 3;
const MARK_CHARS = 60;
const SHORT = 100;
const SMALLEST_LIMIT = 1000;
const WORTH_ENTERING = 200;
const DEEPEST = 20;
const IN_A_STRING = /\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\./g;
const PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

/** Why a call is blocked, or "". */
export function denial(tool, deny) {
  for (const rule of deny.map((one) => one.trim())) {
    const shape = rule.toLowerCase().replace(/[$()*+.?[\\\]^{|}/]/g, (mark) => ({ "*": ".*", "?": "." })[mark] ?? `\\${mark}`);
    if (new RegExp(`^${shape}$`, "su").test(tool.toLowerCase())) {
      return `The tool ${tool} is turned off here, by the rule ${rule} in cortexd's tool_rules.deny.`;
    }
  }
  return "";
}

export function compress(text, limit) {
  if (size(text) <= limit) return text;
  const [head, tail] = [HEAD_TENTHS, TAIL_TENTHS].map((tenths) => Math.floor((limit * tenths) / 10));
  if (isJson(text)) return cutValue(text.trim(), head, tail, 0);
  return `${first(text, head)}\n${mark(size(text) - head - tail)}\n${last(text, tail)}`;
}

export function compressPart(text, whole, limit) {
  return whole <= limit ? text : compress(text, Math.max(Math.floor((limit * size(text)) / whole), SMALLEST_LIMIT));
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const size = (text) => text.length - (text.match(PAIR)?.length ?? 0);
const first = (text, count) => [...text.slice(0, 2 * count)].slice(0, count).join("");
const last = (text, count) => (count ? [...text.slice(-2 * count)].slice(-count).join("") : "");
const mark = (count) => `[cortexd cut ${count} characters]`;
const less = (head, tail, cost) => (head > tail ? [head - cost, tail] : [head, tail - cost]);

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function cutValue(value, head, tail, depth) {
  if (size(value) <= head + tail) return value;
  if (value[0] === '"') return cutString(value.slice(1, -1), head, tail);
  if (!"[{".includes(value[0]) || depth >= DEEPEST) return `"${mark(size(value))}"`;
  const [all, isObject] = [members(value), value[0] === "{"];
  const sizes = all.map(size);
  const short = sum(sizes.map((one) => (one <= SHORT ? one + 1 : 0)));
  const staysUpTo = isObject && 4 * short <= head + tail ? SHORT : 0;
  [head, tail] = less(head, tail, MARK_CHARS + (staysUpTo ? short : 0));
  const costs = sizes.map((one) => (one <= staysUpTo ? 0 : one + 1));
  let [from, to, part] = [0, all.length - 1, ""];
  while (from <= to && costs[from] <= Math.max(head, 0)) head -= costs[from++];
  while (from <= to && costs[to] <= Math.max(tail, 0)) tail -= costs[to--];
  const [front, back] = [all.slice(0, from), all.slice(to + 1)];
  if (from <= to && (part = cutMember(all[from], isObject, head, from === to ? tail : 0, depth))) {
    front.push(part);
    from++;
  }
  if (from <= to && (part = cutMember(all[to], isObject, 0, tail, depth))) {
    back.unshift(part);
    to--;
  }
  const staying = all.slice(from, to + 1).filter((_, at) => !costs[from + at]);
  const gap = sum(costs.slice(from, to + 1).map((cost) => cost && cost - 1));
  const marks = gap ? [`${isObject ? '"cortexd": ' : ""}"${mark(gap)}"`] : [];
  return value[0] + [...front, ...staying, ...marks, ...back].join(",") + value.at(-1);
}

function cutMember(member, hasKey, head, tail, depth) {
  const afterKey = hasKey ? member.indexOf(":", endOfString(member, member.indexOf('"'))) + 1 : 0;
  const rest = member.slice(afterKey).trimStart();
  const key = member.slice(0, member.length - rest.length);
  [head, tail] = less(head, tail, size(key));
  if (Math.min(head, tail) < 0 || head + tail < WORTH_ENTERING) return "";
  return key + cutValue(rest.trimEnd(), head, tail, depth + 1);
}

function cutString(inner, head, tail) {
  [head, tail] = less(head, tail, MARK_CHARS);
  let [start, end] = [first(inner, Math.max(head, 0)).length, inner.length - last(inner, Math.max(tail, 0)).length];
  for (const { index, 0: escape } of inner.matchAll(IN_A_STRING)) {
    if (index < start && start < index + escape.length) start = index;
    if (index < end && end < index + escape.length) end = index + escape.length;
  }
  return `"${inner.slice(0, start)}${mark(size(inner.slice(start, end)))}${inner.slice(end)}"`;
}

function members(container) {
  const found = [];
  for (let [at, depth, start] = [0, 0, 1]; at < container.length; at++) {
    const letter = container[at];
    if (letter === '"') at = endOfString(container, at);
    depth += "[{".includes(letter) - "]}".includes(letter);
    if (!depth || (depth === 1 && letter === ",")) {
      found.push(container.slice(start, at));
      start = at + 1;
    }
  }
  return found.filter((member) => member.trim());
}

/** By hand: a regex over megabytes of escapes would run out of stack. */
function endOfString(text, opening) {
  let at = opening + 1;
  while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}
