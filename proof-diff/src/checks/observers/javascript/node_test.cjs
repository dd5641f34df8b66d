// Observes node:test.
//
// Under `node --test` each file's own process records its tests, since Node 20 doesn't tell the
// parent which file ran a test that a helper defines. The parent records what befell the files.

"use strict";

const { Readable } = require("node:stream");
const { resolve } = require("node:path");
const { attempt, before } = require("./hooks.cjs");
const results = require("./results.cjs");
const run = require("./run.cjs");

/** @typedef {(type: string, data: any) => void} Listener */

/** How Node words an error that comes after its test has ended. */
const LATE_ERROR = /^(Error|Warning): .*asynchronous activity after the test ended/;

/**
 * Adding a reporter would displace the default one, so this waits for Node's own stream of events.
 * @param {() => Listener | undefined} listen
 */
function onFirstEvent(listen) {
  const { push } = Readable.prototype;
  let isFound = false;
  /** @type {(this: Readable, ...args: Parameters<typeof push>) => boolean} */
  function intercept(...args) {
    if (!isFound && this.constructor?.name === "TestsStream" && args[0]?.type) {
      isFound = true;
      if (Readable.prototype.push === intercept) Readable.prototype.push = push;
      attempt(() => {
        const listener = listen();
        if (!listener) return;
        listener(args[0].type, args[0].data);
        before(this, "emit", (_, [type, data]) => listener(String(type), data));
      });
    }
    return push.apply(this, args);
  }
  Readable.prototype.push = intercept;
}

/** @param {any} error */
const causeOf = (error) => error?.cause ?? error;

/**
 * @param {(data: any) => string} fileOf
 * @returns {Listener}
 */
function recordTests(fileOf) {
  /** @type {string[]} */
  const titles = [];
  return (type, data) => {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:diagnostic" && LATE_ERROR.test(data.message)) {
      results.test(fileOf(data), [], "failed", data.message);
    }
    if (type !== "test:pass" && type !== "test:fail") return;
    const { error, type: kind } = data.details;
    const isSet = (/** @type {unknown} */ flag) => (flag ?? false) !== false;
    const isSkipped = isSet(data.skip) || isSet(data.todo) || (data.expectFailure && !error);
    const outcome = isSkipped ? "skipped" : type === "test:fail" ? "failed" : "passed";
    if (outcome === "failed" && error?.failureType === "subtestsFailed") return;
    if (outcome === "passed" && kind === "suite") return;
    // A failed hook of the whole file is named by the file's path.
    const isFile = data.nesting === 0 && resolve(data.name) === fileOf(data);
    const name = isFile ? [] : [...titles.slice(0, data.nesting), data.name];
    results.test(fileOf(data), name, outcome, causeOf(error));
  };
}

/** @type {(type: string, data: any) => boolean} */
const isEnd = (type, data) => type === "test:plan" && data.nesting === 0;

/** @param {string} file */
const testsOf = (file) => `tests of ${run.real(file)}`;

function observeChild() {
  let isExiting = false;
  run.atExit(() => (isExiting = true));
  run.enter(run.entry);
  onFirstEvent(() => {
    const record = recordTests(() => run.entry);
    run.note({ began: testsOf(run.entry) });
    run.save();
    // Node may report on the last tests only while the process exits.
    return (type, data) => {
      record(type, data);
      if (isEnd(type, data)) run.note({ ended: testsOf(run.entry) });
      if (isExiting) run.save();
    };
  });
}

/** @returns {Listener | undefined} */
function observeMain() {
  const isCli = process.execArgv.includes("--test");
  const record = recordTests((data) => (isCli && data.file) || run.entry);
  /** @type {Map<string, { outcome?: string, cause?: unknown, output: string }>} */
  const files = new Map();
  let hasEnded = false;
  const isolated = !process.execArgv.some((it, at, all) =>
    /test-isolation[= ]none/.test(`${it} ${all[at + 1]}`),
  );

  const finish = () => {
    const notes = run.readNotes();
    for (const [file, { outcome, cause, output }] of files) {
      const has = (/** @type {"began" | "ended"} */ key) =>
        notes.some((it) => it[key] === testsOf(file));
      // A file that dies after a failed test gets no failure of its own from Node.
      if (!has("ended") && (has("began") || !outcome)) hasEnded = false;
      if (outcome === "test:pass") results.empty(file);
      if (outcome !== "test:fail") continue;
      // Node says only "test failed" of a crash. The exception is in what the file printed.
      const thrown = /^\w*(Error|Exception)\b[^]*/m.exec(output);
      results.test(file, [], "failed", thrown?.[0] ?? cause);
    }
    return hasEnded;
  };
  if (!run.claim("node-test", finish)) return undefined;

  return (type, data) => {
    if (!type.startsWith("test:")) return;
    hasEnded ||= isEnd(type, data);
    const isFile =
      isolated &&
      data?.nesting === 0 &&
      data.name &&
      resolve(data.name) === data.file &&
      (isCli || data.file !== run.entry);
    if (isFile && !files.has(data.file)) files.set(data.file, { output: "" });
    const file = data?.file && files.get(resolve(data.file));
    if (type === "test:coverage") {
      checkThresholds(data.summary);
    } else if (files.size === 0) {
      if (!isCli && type === "test:enqueue") run.enter(run.entry);
      record(type, data);
    } else if (type === "test:stderr" && file) {
      file.output = (file.output + data.message).slice(-20_000);
    } else if (isFile && (type === "test:pass" || type === "test:fail")) {
      Object.assign(file, { outcome: type, cause: causeOf(data.details.error) });
    }
  };
}

/** @param {{ thresholds?: Record<string, number>, totals: Record<string, number> }} summary */
function checkThresholds({ thresholds = {}, totals }) {
  for (const [what, least] of Object.entries(thresholds)) {
    const percent = totals[`covered${what[0].toUpperCase()}${what.slice(1)}Percent`];
    if (percent < least)
      results.error(`${percent.toFixed(2)}% ${what} coverage is below ${least}%.`);
  }
}

function observe() {
  if (run.parent) return observeChild();
  if (!process.execArgv.includes("--test")) return onFirstEvent(observeMain);
  // Without isolation, the test files are loaded here.
  if (process.execArgv.some((it) => /(^|=)none$/.test(it))) run.measure();
  const listener = observeMain();
  onFirstEvent(() => listener);
}

module.exports = { observe };
