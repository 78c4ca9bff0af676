import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

/** One request to the daemon's /v1/hook. Undefined if it is down, slow or refuses; never throws. */
export async function call(home, fields, milliseconds = 300) {
  try {
    const { url, token, pid } = JSON.parse(await readFile(join(home, "daemon.json"), "utf8"));
    process.kill(pid, 0); // after a crash, the port in that file may be another program's
    const response = await new Promise((resolve, reject) => {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      // Not fetch, and with no shared agent: the gateway may have pointed those at a proxy.
      const options = { method: "POST", headers, agent: false, signal: AbortSignal.timeout(milliseconds) };
      request(`${url}/v1/hook`, options, resolve).on("error", reject).end(JSON.stringify(fields));
    });
    const told = await json(response);
    return typeof told.briefing === "string" && typeof told.recall === "string" ? told : undefined;
  } catch {
    return undefined;
  }
}
