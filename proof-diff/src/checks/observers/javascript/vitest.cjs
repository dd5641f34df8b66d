// Observes Vitest's main process.

"use strict";

const { readdirSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { before } = require("./hooks.cjs");
const results = require("./results.cjs");
const run = require("./run.cjs");

/** @param {any} error */
const withDiff = (error) =>
  error?.diff && !error.message?.includes("\n")
    ? { name: error.name, message: `${error.message}\n${error.diff}` }
    : error;

/**
 * @param {string} file
 * @param {any} task A file, suite or test.
 * @param {string[]} titles
 * @returns {boolean} Whether every test in it was settled.
 */
function recordTask(file, task, titles) {
  const { state, errors = [] } = task.result ?? {};
  if (!task.tasks) {
    const isPassed = state === "pass" && !task.fails;
    const outcome = state === "fail" ? "failed" : isPassed ? "passed" : "skipped";
    results.test(file, titles, outcome, withDiff(errors[0]));
    return state !== "run";
  }
  if (state === "fail" && errors.length > 0)
    results.test(file, titles, "failed", withDiff(errors[0]));
  else if (titles.length === 0 && task.tasks.length === 0) results.empty(file);
  const settled = task.tasks.map((/** @type {any} */ it) =>
    recordTask(file, it, [...titles, it.name]),
  );
  return state !== "run" && state !== "queued" && settled.every(Boolean);
}

/** @param {any} vitest */
function takeUp(vitest) {
  const { config } = vitest;
  let hasEnded = false;
  const finish = () => {
    let isComplete = hasEnded;
    for (const file of vitest.state.getFiles()) {
      isComplete = recordFile(file) && isComplete;
      if (!file.meta?.typecheck) run.note({ began: file.filepath });
      if (config.bail && file.result?.state === "fail") isComplete = false;
    }
    if (!config.dangerouslyIgnoreUnhandledErrors)
      vitest.state.getUnhandledErrors().forEach(results.error);
    return isComplete;
  };
  if (!run.claim("vitest", finish)) return;
  before(vitest, "report", (_, [event]) => {
    hasEnded ||= event === "onFinished" || event === "onTestRunEnd";
  });
  before(vitest.logger, "error", (_, [text]) => {
    if (/^ERROR: (Coverage for|Uncovered)/.test(text)) results.error(text);
  });
  // Configuration is bundled before it runs, out of sight.
  for (const project of [vitest, ...vitest.projects]) {
    const bundled = (project.vite ?? project.server)?.config.configFileDependencies ?? [];
    for (const file of bundled) run.note({ maybeLoaded: run.real(file) });
  }
  if (vitest.projects.some((/** @type {any} */ it) => it.config.globalSetup?.length)) run.measure();
}

/** @param {any} file It may run in several projects, in any order, so names include theirs. */
function recordFile(file) {
  const project = file.projectName ? `[${file.projectName}] ` : "";
  const tasks = file.tasks.map((/** @type {any} */ it) => ({ ...it, name: project + it.name }));
  return recordTask(file.filepath, { result: file.result, tasks }, []);
}

/** A check runs once. */
function turnOffWatching() {
  const given = process.argv.slice(2).filter((it) => !/^(-w|--watch(=true)?|--ui|--run)$/.test(it));
  if (given[0] === "watch" || given[0] === "dev") given[0] = "run";
  given.splice(given.includes("--") ? given.indexOf("--") : given.length, 0, "--run");
  process.argv.splice(2, Infinity, ...given);
}

/** @param {string} file */
const load = (file) => import(pathToFileURL(file).href);

/**
 * `--reporter` would displace the project's own, so this listens to the class that calls them.
 * Its chunk is imported here before the command line asks for it.
 * @param {string} dist
 */
async function hook(dist) {
  if (parseInt(require(join(dist, "../package.json")).version) < 3) {
    // Vitest 2 doesn't export that class, but gives its instance to each reporter.
    for (const { prototype } of Object.values(
      (await load(join(dist, "reporters.js"))).ReportersMap,
    )) {
      if (prototype.onInit) before(prototype, "onInit", (_, [vitest]) => takeUp(vitest));
    }
    return;
  }
  const chunks = readdirSync(join(dist, "chunks")).filter((it) => /^cli-api\..*\.js$/.test(it));
  for (const exports of await Promise.all(chunks.map((it) => load(join(dist, "chunks", it))))) {
    const { prototype } = Object.values(exports).find((it) => it?.name === "Vitest") ?? {};
    if (prototype)
      before(prototype, "report", (vitest, [event]) => event === "onInit" && takeUp(vitest));
  }
}

/** @param {string} dist */
function observe(dist) {
  if (["list", "init", "bench", "doctor", "complete"].includes(process.argv[2])) return;
  turnOffWatching();
  hook(dist).catch(() => {});
}

module.exports = { observe };
