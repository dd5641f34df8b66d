// This process's part in a test run, and the files that it writes.
//
// The first runner to start claims the run. The processes beneath it send it notes, from which it
// writes the line records when it exits. A runner that a test starts finds the run claimed.

"use strict";

// Taken now, since tests replace them.
const { appendFileSync, existsSync, readFileSync, readdirSync, realpathSync } = require("node:fs");
const { parse, stringify } = JSON;
const { env, pid, ppid } = process;

const path = require("node:path");
const { isMainThread, threadId } = require("node:worker_threads");
const { attempt, hasFailed, on } = require("./hooks.cjs");

/**
 * @typedef {object} Settings
 * @property {string} root
 * @property {string} records
 * @property {string[]} watched
 * @property {boolean} partial
 * @property {string | null} original
 *
 * @typedef {object} Note
 * @property {string} [began] Something that runs the project's code has begun.
 * @property {string} [ended] It has reported all that it had to.
 * @property {string} [unmapped] A watched source that ran, in lines that are unknown.
 * @property {string} [maybeLoaded] A watched source that may have run out of sight.
 * @property {{ source: string, executable?: number[], ran: number[], test: string | null }} [lines]
 */

/** @type {Settings} */
const settings = parse(readFileSync(env.PROOFDIFF_SETTINGS ?? "", "utf8"));
const watched = settings.watched.filter((file) => /\.([cm]?[jt]s|[jt]sx|vue|svelte)$/.test(file));
const isMeasured = watched.length > 0 || Boolean(settings.original);
const id = `${pid}-${threadId}-${process.hrtime.bigint()}`;

/** @type {{ runner: string, pid: number, id: string } | undefined} */
const parent = env.PROOFDIFF_RUN ? parse(env.PROOFDIFF_RUN) : undefined;
let owner = parent;

/** @type {string[]} */
const records = [];
/** @type {string[]} */
const notes = [];
/** @type {(() => void)[]} */
const lastSteps = [];

/** @type {Map<string, string>} */
const realPaths = new Map();

/** @param {string} file */
function real(file) {
  const found = realPaths.get(file) ?? (existsSync(file) ? realpathSync(file) : path.resolve(file));
  realPaths.set(file, found);
  return found;
}

/** @param {string} file */
function isOwnFile(file) {
  const prefix = settings.root + path.sep;
  return file.startsWith(prefix) && !file.includes("/node_modules/", prefix.length - 1);
}

/** @param {{ kind: string } & Record<string, unknown>} value */
function record(value) {
  records.push(`${stringify(value)}\n`);
}

/** @param {Note} value */
function note(value) {
  notes.push(`${stringify(value)}\n`);
}

/** Writes are rare, and come between test files, when `fs` is least likely to be a mock. */
function save() {
  if (!owner) return;
  if (hasFailed()) watched.forEach((unmapped) => note({ unmapped }));
  const append = (/** @type {string} */ file, /** @type {string[]} */ lines) => {
    if (lines.length > 0) appendFileSync(file, lines.join(""));
    lines.length = 0;
  };
  append(path.join(settings.records, `js-${id}.jsonl`), records);
  append(path.join(__dirname, `${owner.id}.${id}.notes`), notes);
}

/** @returns {Note[]} Those of every process in this run. */
function readNotes() {
  save();
  return readdirSync(__dirname)
    .filter((name) => name.startsWith(`${id}.`))
    .flatMap((name) => readFileSync(path.join(__dirname, name), "utf8").split("\n").slice(0, -1))
    .map((line) => parse(line));
}

/** @param {() => void} step */
function atExit(step) {
  if (lastSteps.push(step) > 1) return;
  on(process, "exit", () => {
    for (const it of lastSteps) attempt(it);
    save();
  });
}

/** @param {boolean} wanted Whether `node` on PATH is the script that keeps NODE_OPTIONS set. */
function setShim(wanted) {
  const shim = path.join(__dirname, "bin");
  const others = (env.PATH ?? "").split(path.delimiter).filter((it) => it !== shim);
  if (env.PATH && existsSync(shim)) {
    env.PATH = (wanted ? [shim, ...others] : others).join(path.delimiter);
  }
}

/**
 * @param {string} runner
 * @param {() => boolean} finish Called at exit. Returns whether the runner got to its end.
 * @returns {boolean} Whether this runner is the check's own.
 */
function claim(runner, finish) {
  if (owner || env.PYTEST_CURRENT_TEST) return false;
  owner = { runner, pid, id };
  env.PROOFDIFF_RUN = stringify(owner);
  setShim(false);
  record({ kind: "start", runner });
  save();
  atExit(() => {
    record({ kind: "end", complete: finish() && !hasFailed() });
    if (!isMeasured) return;
    require("./coverage.cjs").finish();
    require("./lines.cjs").write(readNotes());
  });
  return true;
}

/** @param {string} runner */
const isChildOf = (runner) => isMainThread && parent?.runner === runner && parent.pid === ppid;

/** Starts to collect lines and loaded files, if either is wanted. */
function measure() {
  if (isMeasured) require("./coverage.cjs").start();
}

/** @param {string | null} test The file on whose behalf code runs from now on. */
function enter(test) {
  if (isMeasured) require("./coverage.cjs").enter(test);
}

const entry = process.argv[1] ? real(process.argv[1]) : "";

module.exports = {
  atExit,
  claim,
  enter,
  entry,
  id,
  isChildOf,
  isMeasured,
  isOwnFile,
  measure,
  note,
  parent,
  readNotes,
  real,
  record,
  save,
  setShim,
  settings,
  watched,
};
