// Observes Jest.

"use strict";

const { attempt, before } = require("./hooks.cjs");
const results = require("./results.cjs");
const run = require("./run.cjs");

const SELF = `require(${JSON.stringify(__filename)})`;

/**
 * Jest exports neither of these, and `--reporters` would displace the project's own.
 * @type {(code: string, file: string) => string}
 */
function addHooks(code, file) {
  if (run.parent || !file.includes("/@jest/core/")) return code;
  return code
    .replace("class ReporterDispatcher {", (it) => `${it} static { ${SELF}.onDispatcher(this); }`)
    .replace("async function runCLI(argv, projects) {", (it) => `${it} ${SELF}.onOptions(argv);`);
}

/** @param {Record<string, unknown>} options */
function onOptions(options) {
  attempt(() => {
    run.measure();
    Object.assign(options, { watch: false, watchAll: false });
  });
}

/** @param {any} file Jest's result for one test file. */
function recordFile({ testFilePath: path, testResults: tests, testExecError, failureMessage }) {
  for (const { ancestorTitles, title, status, failing, failureMessages } of tests) {
    const isPassed = status === "passed" && !failing;
    const outcome = status === "failed" ? "failed" : isPassed ? "passed" : "skipped";
    results.test(path, [...ancestorTitles, title], outcome, failureMessages[0]);
  }
  if (testExecError?.message?.includes("must contain at least one test")) {
    if (run.settings.partial) results.empty(path);
    else results.test(path, [], "failed", testExecError.message);
  } else if (testExecError) {
    results.test(path, [], "failed", testExecError.message || failureMessage);
  }
}

/** @param {any} Dispatcher The class that passes events to the reporters. */
function onDispatcher({ prototype }) {
  /** @type {boolean | undefined} */
  let isOurs;
  let isComplete = false;
  /** @type {any} */
  let dispatcher;
  const finish = () => {
    dispatcher.getErrors().forEach(results.error);
    return isComplete;
  };
  before(prototype, "onRunStart", (self) => {
    dispatcher = self;
    isOurs ??= run.claim("jest", finish);
  });
  before(prototype, "onTestFileResult", (_, [, file, all]) => {
    if (!isOurs) return;
    recordFile(file);
    run.note({ began: file.testFilePath });
    if (run.settings.partial && file.testExecError?.message?.includes("at least one test")) {
      all.numRuntimeErrorTestSuites -= 1;
      all.numFailedTestSuites -= 1;
    }
  });
  before(prototype, "onRunComplete", (_, [, all]) => {
    if (!isOurs) return;
    if (all.runExecError) results.error(all.runExecError);
    isComplete =
      !all.wasInterrupted && !all.runExecError && all.testResults.length >= all.numTotalTestSuites;
  });
}

/**
 * Jest makes one runtime for each test file, in a worker or in its main process.
 * @param {any} runtime
 */
function observeRuntime(runtime) {
  const Runtime = runtime.default;
  if (!run.isMeasured || !Runtime?.prototype?.getSourceMaps) return;
  if (run.parent && !run.isChildOf("jest") && run.parent.pid !== process.pid) return;
  const coverage = require("./coverage.cjs");
  const { readFileSync } = require("node:fs");
  if (run.watched.length > 0) coverage.keepCompiledCode();
  let test = "";
  runtime.default = class extends Runtime {
    constructor(/** @type {any[]} */ ...args) {
      super(...args);
      attempt(() => {
        test = args[6];
        coverage.enter(run.real(test));
        const maps = this.getSourceMaps();
        coverage.findMapsWith((file) => maps.has(file) && readFileSync(maps.get(file), "utf8"));
      });
    }
  };
  before(Runtime.prototype, "teardown", () => {
    coverage.enter(null);
    coverage.releaseMemory();
    run.note({ ended: test });
    run.save();
  });
}

module.exports = { addHooks, observeRuntime, onDispatcher, onOptions };
