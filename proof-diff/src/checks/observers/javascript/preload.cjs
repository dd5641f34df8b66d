// Loaded into every Node process of a test check. It finds out which runner the process is, if any.

"use strict";

const Module = require("node:module");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

/** Runners that are CommonJS are recognised by a file that they load, whoever starts them. */
const MOCHA = /\/mocha\/lib\/mocha\.c?js$/;
const JEST = /\/(@jest\/core|jest-runtime)\/build\/(index|cli\/index|ReporterDispatcher)\.js$/;
const VITEST = /^(.*\/vitest)\/(vitest\.mjs|dist\/cli\.js)$/;
const WATCH = /^(-w|--watch)$/;

function watchModules() {
  const { after, attempt } = require("./hooks.cjs");
  const prototype = /** @type {any} */ (Module.prototype);
  const compile = prototype._compile;
  /** @type {(this: Module, code: string, file: string, ...rest: unknown[]) => unknown} */
  prototype._compile = function (code, file, ...rest) {
    const hooked = JEST.test(file) && attempt(() => require("./jest.cjs").addHooks(code, file));
    return compile.call(this, hooked || code, file, ...rest);
  };
  after(prototype, "load", (/** @type {Module} */ module, [file]) => {
    if (MOCHA.test(file)) require("./mocha.cjs").observe(module.exports);
    else if (JEST.test(file)) require("./jest.cjs").observeRuntime(module.exports);
  });
}

function main() {
  const run = require("./run.cjs");
  if (isMainThread) watchModules();
  if (run.parent) {
    run.measure();
    if (run.isChildOf("node-test")) require("./node_test.cjs").observe();
    else if (run.isMeasured && run.parent.runner === "vitest")
      require("./vitest_worker.cjs").observe();
    return;
  }
  if (!isMainThread) return;
  run.setShim(true);
  // A check runs once.
  if (run.entry.includes("/mocha/bin/"))
    process.argv = process.argv.filter((it) => !WATCH.test(it));
  const vitest = VITEST.exec(run.entry);
  if (vitest) return require("./vitest.cjs").observe(path.join(vitest[1], "dist"));
  // A script of the project's may turn out to be a test, and by then its imports have run.
  if (run.isOwnFile(run.entry) && !process.execArgv.includes("--test")) run.measure();
  require("./node_test.cjs").observe();
}

try {
  if (process.env.PROOFDIFF_SETTINGS) main();
} catch {
  // The tests run unobserved.
}
