// Observes mocha. With `--parallel`, each worker records the files that it runs.

"use strict";

const { after, attempt, before, on } = require("./hooks.cjs");
const results = require("./results.cjs");
const run = require("./run.cjs");

/** The instance that is being observed. Any other is one that a test made. @type {any} */
let active;
/** @type {boolean | undefined} */
let isOurs;
let isComplete = true;
/** Records what the active instance has seen so far. */
let report = () => {};
/** @type {(error: unknown) => void} */
let onLoadError = () => {};

function finish() {
  report();
  return isComplete && !active;
}

/** @param {any} mocha */
function takeUp(mocha) {
  isOurs ??= mocha.isWorker ? run.isChildOf("mocha") : run.claim("mocha", finish);
  if (!isOurs || active) return active === mocha;
  active = mocha;
  /** @type {string | undefined} */
  let loading;
  on(mocha.suite, "pre-require", (_, file) => {
    loading = file ?? undefined;
    if (file) run.enter(run.real(file));
  });
  on(mocha.suite, "post-require", () => (loading = undefined));
  onLoadError = (error) => {
    if (loading) results.test(loading, [], "failed", error);
    else results.error(error);
    isComplete = false;
    release();
  };
  return true;
}

function release() {
  report();
  report = () => {};
  active = undefined;
  run.enter(null);
  run.save();
}

/** @type {(mocha: any, runner: any) => void} */
function listen(mocha, runner) {
  const hasWorkers = runner.isParallelMode?.() === true;
  /** @type {Map<any, { file?: string, titles: string[], outcome: results.Outcome, error: unknown }>} */
  const seen = new Map();
  /** @type {(outcome: results.Outcome) => (test: any, error?: unknown) => void} */
  const see = (outcome) => (test, error) => {
    // A test can fail after it has passed, as when it calls `done` twice.
    if (seen.get(test)?.outcome === "failed") return;
    seen.set(test, { file: fileOf(test), titles: test.titlePath(), outcome, error });
  };
  report = () => {
    for (const { file, titles, outcome, error } of seen.values()) {
      if (file) results.test(file, titles, outcome, error);
      else if (outcome === "failed") results.error(error);
    }
    seen.clear();
  };
  if (hasWorkers) {
    on(
      runner,
      "fail",
      (test, error) => !test.file && !test.type?.match(/test|hook/) && results.error(error),
    );
  } else {
    const unused = new Set(mocha.files.map(run.real));
    const late = report;
    on(runner, "pass", see("passed"));
    on(runner, "pending", see("skipped"));
    on(runner, "fail", (test, error) => {
      see("failed")(test, error);
      // It can come after the end, from a timer that a test left behind.
      if (active !== mocha) late();
    });
    for (const event of ["suite", "test", "hook"]) {
      on(runner, event, (it) => fileOf(it) && run.enter(run.real(fileOf(it) ?? "")));
    }
    mocha.suite.eachTest(
      (/** @type {any} */ test) => test.file && unused.delete(run.real(test.file)),
    );
    on(runner, "end", () => {
      for (const { file } of seen.values()) if (file) unused.delete(run.real(file));
      unused.forEach(results.empty);
    });
  }
  on(runner, "end", () => {
    const bailed = runner.failures > 0 && (mocha.options.bail || mocha.suite.bail());
    if (bailed || runner._abort) isComplete = false;
    release();
  });
}

/** @type {(runnable: any) => string | undefined} */
const fileOf = (runnable) => runnable && (runnable.file || fileOf(runnable.parent));

/** @param {any} Mocha */
function observe(Mocha) {
  const { prototype } = Mocha;
  run.measure();
  for (const method of ["loadFilesAsync", "run"]) before(prototype, method, takeUp);
  after(prototype, "loadFilesAsync", (mocha, _, loaded) => {
    if (mocha === active)
      loaded.catch((/** @type {unknown} */ it) => attempt(() => onLoadError(it)));
  });
  after(prototype, "run", (mocha, _, runner) => mocha === active && listen(mocha, runner));
}

module.exports = { observe };
