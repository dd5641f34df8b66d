// A small nREPL server for JavaScript. Each session evaluates in a worker thread of its own.

import { randomUUID } from "node:crypto";
import { createServer } from "node:net";
import { Worker } from "node:worker_threads";

/** @typedef {Record<string, any>} Message */
/** @typedef {{ message: Message, reply: (fields: Message) => void }} Request */

const IN_WORKER = ["eval", "load-file", "completions", "lookup"];
const OPS = [...IN_WORKER, "clone", "close", "describe", "interrupt", "ls-sessions"];

/** @param {any} value @returns {string} */
function encode(value) {
  if (typeof value === "number") return `i${value}e`;
  // The length counts bytes.
  if (typeof value === "string") return `${Buffer.byteLength(value)}:${value}`;
  if (Array.isArray(value)) return `l${value.map(encode).join("")}e`;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `d${keys.toSorted().map((key) => encode(key) + encode(value[key])).join("")}e`;
}

/**
 * The value at `start` and the offset after it, or undefined if more bytes are needed.
 * @param {Buffer} bytes @param {number} start @returns {[any, number] | undefined}
 */
function decode(bytes, start) {
  if (start >= bytes.length) return undefined;
  const first = String.fromCharCode(bytes[start]);
  if (first === "l" || first === "d") {
    /** @type {any[]} */
    const items = [];
    let at = start + 1;
    while (bytes[at] !== "e".charCodeAt(0)) {
      const item = decode(bytes, at);
      if (!item) return undefined;
      items.push(item[0]);
      at = item[1];
    }
    const entries = items.flatMap((key, index) => (index % 2 ? [] : [[key, items[index + 1]]]));
    return [first === "l" ? items : Object.fromEntries(entries), at + 1];
  }
  if (!/[i\d]/.test(first)) throw new Error(`${first} starts no bencode value`);
  const end = bytes.indexOf(first === "i" ? "e" : ":", start);
  if (end < 0) return undefined;
  if (first === "i") return [Number(bytes.toString("latin1", start + 1, end)), end + 1];
  const stop = end + 1 + Number(bytes.toString("latin1", start, end));
  return stop <= bytes.length ? [bytes.toString("utf8", end + 1, stop), stop] : undefined;
}

class Session {
  /** All that were submitted, since a timer may print long after `done`. @type {Request[]} */
  requests = [];
  /** How many of them are done. */
  finished = 0;
  /** @type {Worker | undefined} */
  worker;

  /** @param {Request} request */
  submit(request) {
    this.post(this.requests.push(request) - 1);
  }

  /** @param {number} index */
  post(index) {
    this.worker ??= new Worker(new URL("worker.mjs", import.meta.url)).on("message", (sent) => {
      if (sent.fields.status?.includes("done")) this.finished = sent.index + 1;
      this.requests[sent.index].reply(sent.fields);
    });
    this.worker.postMessage({ index, message: this.requests[index].message });
  }

  stop() {
    void this.worker?.removeAllListeners("message").terminate();
    this.worker = undefined;
  }

  /** @param {unknown} wanted @returns {string[]} */
  interrupt(wanted) {
    const running = this.requests[this.finished];
    if (!running) return ["session-idle"];
    if (wanted !== undefined && wanted !== running.message.id) return ["error", "interrupt-id-mismatch"];
    // Only ending its thread stops a loop, and the session's variables go with it.
    this.stop();
    running.reply({ status: ["done", "interrupted"] });
    for (let index = ++this.finished; index < this.requests.length; index++) this.post(index);
    return [];
  }
}

/** @type {Map<unknown, Session>} */
const sessions = new Map();
/** For requests that name no session. */
const common = new Session();

/** @param {Request} request */
function answer(request) {
  const { op, session: id, code } = request.message;
  /** @param {string[]} statuses @param {Message} fields */
  const finish = (statuses, fields = {}) => request.reply({ ...fields, status: ["done", ...statuses] });
  const session = id === undefined ? common : sessions.get(id);
  if (!session) return finish(["error", "unknown-session"]);
  if (op === "eval" && code === undefined) return finish(["error", "no-code"]);
  if (IN_WORKER.includes(op)) return session.submit(request);
  switch (op) {
    case "describe": {
      const versions = { node: { "version-string": process.versions.node } };
      return finish([], { ops: Object.fromEntries(OPS.map((name) => [name, {}])), versions });
    }
    case "clone": {
      const newId = randomUUID();
      sessions.set(newId, new Session());
      return finish([], { "new-session": newId });
    }
    case "close":
      if (sessions.delete(id)) session.stop();
      return finish(["session-closed"]);
    case "ls-sessions":
      return finish([], { sessions: [...sessions.keys()] });
    case "interrupt":
      return finish(session.interrupt(request.message["interrupt-id"]));
    default:
      return finish(["error", "unknown-op"], { op });
  }
}

const server = createServer({ noDelay: true }, (socket) => {
  let unread = Buffer.alloc(0);
  // Without a handler, a client that vanishes would end the process.
  socket.on("error", () => socket.destroy());
  socket.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    try {
      // One read may hold a part of a request, or several.
      for (let next; (next = decode(unread, 0)); unread = unread.subarray(next[1])) {
        const message = next[0];
        const echoed = { id: message.id, session: message.session };
        answer({ message, reply: (fields) => socket.write(encode({ ...fields, ...echoed })) });
      }
    } catch {
      socket.destroy();
    }
  });
});
server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`nREPL server started on port ${port} on host 127.0.0.1`);
});
