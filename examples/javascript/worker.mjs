// The thread of one session: it answers the requests that need the session's variables.

import { AsyncLocalStorage } from "node:async_hooks";
import { inspect } from "node:util";
import { runInThisContext } from "node:vm";
import { parentPort } from "node:worker_threads";

/** @typedef {Record<string, any>} Message */

/** Follows an eval into its timers and promises. @type {AsyncLocalStorage<number>} */
const current = new AsyncLocalStorage();
/** @type {Message} */
const variables = globalThis;
let latest = 0;

/** @param {Message} fields */
function reply(fields) {
  parentPort?.postMessage({ index: current.getStore() ?? latest, fields });
}

process.stdout.write = (text) => (reply({ out: String(text) }), true);
process.stderr.write = (text) => (reply({ err: String(text) }), true);
// An exception in a timer must not end the session.
process.on("uncaughtException", (error) => reply({ err: `${inspect(error)}\n` }));

/** @param {Message} message @returns {Message} The fields that go with `done`. */
function answer({ op, prefix, sym, ...message }) {
  const names = () => Object.getOwnPropertyNames(variables);
  if (op === "completions") {
    const found = names().filter((name) => name.startsWith(prefix ?? ""));
    return { completions: found.map((candidate) => ({ candidate })) };
  }
  if (op === "lookup") {
    if (!names().includes(sym)) return { status: ["done", "no-info"] };
    const parameters = typeof variables[sym] === "function" ? /\(.*?\)/.exec(variables[sym]) : null;
    return { info: { name: sym, "arglists-str": parameters?.[0] } };
  }
  // A file is loaded again and again, but only `var` may be declared twice.
  const loaded = () => [String(message.file).replace(/^(const|let)\b/gm, "var"), message["file-path"]];
  const [code, path] = op === "eval" ? [message.code, message.file] : loaded();
  const lineOffset = Number.isInteger(message.line) ? message.line - 1 : 0;
  variables._ = runInThisContext(String(code), { filename: String(path ?? "repl"), lineOffset });
  reply({ value: inspect(variables._) });
  return {};
}

parentPort?.on("message", ({ index, message }) =>
  current.run((latest = index), () => {
    try {
      reply({ status: ["done"], ...answer(message) });
    } catch (error) {
      // CIDER goes by the status, Calva by `ex`, and Conjure by `err`.
      reply({ err: `${inspect(error)}\n` });
      reply({ ex: error instanceof Error ? error.name : typeof error, status: ["eval-error"] });
      reply({ status: ["done"] });
    }
  }),
);
