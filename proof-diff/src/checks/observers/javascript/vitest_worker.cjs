// Tells the coverage collector where each test file begins and ends in a Vitest worker.

"use strict";

const { Script } = require("node:vm");
const coverage = require("./coverage.cjs");
const { attempt, before } = require("./hooks.cjs");
const run = require("./run.cjs");

const known = new WeakSet();

/**
 * A worker is killed without notice, so a file's lines are saved before its result is sent.
 * @param {any} state
 */
function listen(state) {
  known.add(state);
  /** @type {Map<string, string>} */
  const files = new Map();
  /** @type {Record<string | symbol, (list: any[]) => void>} */
  const listeners = {
    onCollected: (collected) => collected.forEach((it) => files.set(it.id, it.filepath)),
    onTaskUpdate(updates) {
      for (const [id, result] of updates) {
        if (!files.has(id) || !["pass", "fail", "skip", "todo"].includes(result?.state)) continue;
        coverage.enter(null);
        run.note({ ended: files.get(id) });
        run.save();
      }
    },
  };
  state.rpc = new Proxy(state.rpc, {
    get(rpc, method) {
      if (!Object.hasOwn(listeners, method)) return rpc[method];
      return new Proxy(rpc[method], {
        apply(send, self, args) {
          attempt(() => listeners[method](args[0]));
          return Reflect.apply(send, self, args);
        },
      });
    },
  });
  // Since Vitest 5 a module's source map is kept beside its code.
  coverage.findMapsWith((file) => {
    const modules = state.evaluatedModules?.getModulesByFile?.(file) ?? [];
    return [...modules].find((it) => it.id === file)?.meta?.sourceMap;
  });
}

/** @param {any} context The global object in which a module is about to run. */
function onModule(context) {
  const state = context.__vitest_worker__;
  if (!state?.filepath) return;
  if (!known.has(state)) listen(state);
  coverage.enter(run.real(state.filepath));
}

function observe() {
  if (!run.isChildOf("vitest") && run.parent?.pid !== process.pid) return;
  before(Script.prototype, "runInThisContext", () => onModule(globalThis));
  before(Script.prototype, "runInContext", (_, [context]) => onModule(context));
}

module.exports = { observe };
