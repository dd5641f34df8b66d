// Takes V8's precise coverage in this thread, one test file at a time.
//
// Taking it resets the counters for everyone. So where the project collects V8 coverage itself,
// this reads what the project takes.

"use strict";

const { readFileSync, readdirSync } = require("node:fs");
const { Session } = require("node:inspector");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { isMainThread, threadId } = require("node:worker_threads");
const { attempt, before } = require("./hooks.cjs");
const run = require("./run.cjs");

/** @typedef {import("node:inspector").Profiler.ScriptCoverage} ScriptCoverage */
/** @typedef {import("./script.cjs").MapFinder} MapFinder */

const { env } = process;
const { post } = Session.prototype;
const PRECISE = { callCount: true, detailed: true };
/** Where Node writes coverage for c8 and for `--experimental-test-coverage`. */
const nodeFolder = env.NODE_V8_COVERAGE && path.resolve(env.NODE_V8_COVERAGE);

/** @type {Session | undefined} */
let session;
let isShared = Boolean(nodeFolder);
let isDebugging = false;
let isFinished = false;
/** @type {string | null} */
let current = env.PROOFDIFF_TEST || null;
/** The test files that ran since the counters were reset. */
const tests = new Set(current ? [current] : []);
/** @type {Set<string>} */
const loaded = new Set();
/** By file, each text that was compiled through `vm`. @type {Map<string, Set<string>>} */
const compiled = new Map();
/** @type {MapFinder} */
let findMap = () => undefined;

/**
 * A session in the same thread answers at once.
 * @type {(method: string, parameters?: object) => any}
 */
function ask(method, parameters = {}) {
  let answer;
  /** @type {(error: Error | null, result?: object) => void} */
  const receive = (error, result) => void (answer = error ?? result);
  Reflect.apply(post, session, [method, parameters, receive]);
  if (/** @type {unknown} */ (answer) instanceof Error) throw answer;
  return answer;
}

/** It stays on, because turning it off discards every block's counter. */
function enableDebugger() {
  if (isDebugging) return;
  isDebugging = true;
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
}

/** @param {string} url */
function fileOf(url) {
  if (/[?&](raw|url|inline|worker)\b/.test(url)) return undefined;
  if (url.startsWith("file:///")) return fileURLToPath(url).replace(/\?[^/]*$/, "");
  return path.isAbsolute(url) ? url.replace(/\?[^/]*$/, "") : undefined;
}

/** @param {ScriptCoverage[]} scripts */
function consume(scripts) {
  const test = tests.size === 1 ? [...tests][0] : null;
  tests.clear();
  if (current) tests.add(current);
  for (const { url, scriptId, functions } of scripts) {
    const file = fileOf(url);
    if (!file || !run.isOwnFile(file)) continue;
    const readCode = () => {
      const { startOffset, endOffset } = functions[0].ranges[0];
      const texts = [...(compiled.get(file) ?? [])].filter((it) => it.length === endOffset);
      if (startOffset === 0 && texts.length === 1) return texts[0];
      enableDebugger();
      return ask("Debugger.getScriptSource", { scriptId }).scriptSource;
    };
    require("./script.cjs").note({ id: scriptId, file, readCode, findMap }, functions, test);
  }
}

function take() {
  if (run.watched.length > 0 && !isShared) consume(ask("Profiler.takePreciseCoverage").result);
  if (loaded.size > 0) run.record({ kind: "loaded", files: [...loaded].map(run.real) });
  loaded.clear();
}

/** Jest's and Vitest's own V8 coverage goes through a session like this one. */
function shareWithOtherSessions() {
  before(Session.prototype, "post", (_, args) => {
    if (args[0] === "Profiler.startPreciseCoverage") {
      take();
      isShared = true;
    } else if (args[0] === "Profiler.takePreciseCoverage" && typeof args.at(-1) === "function") {
      before(args, String(args.length - 1), (_, [error, answer]) => {
        if (!error) consume(answer.result);
        run.save();
      });
    }
  });
}

/** Has Node write its file a moment early. Its readers add up all the files that they find. */
function takeThroughNode(/** @type {string} */ folder) {
  require("node:v8").takeCoverage();
  const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`);
  for (const name of readdirSync(folder).filter((it) => own.test(it))) {
    consume(JSON.parse(readFileSync(path.join(folder, name), "utf8")).result);
  }
  // Or the file that Node writes at exit could get the same name, and replace this one.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

function start() {
  if (session) return;
  session = new Session();
  session.connect();
  if (run.settings.original) {
    session.on("Debugger.scriptParsed", ({ params }) => {
      const file = attempt(() => fileOf(params.url));
      if (file && !file.startsWith(__dirname)) loaded.add(file);
    });
    enableDebugger();
  }
  if (run.watched.length > 0 && !isShared) {
    ask("Profiler.enable");
    ask("Profiler.startPreciseCoverage", PRECISE);
    shareWithOtherSessions();
  }
  // A server that a test kills takes its lines with it.
  if (isMainThread && run.isOwnFile(run.entry)) {
    run.note({ began: run.id });
    run.save();
  }
  run.atExit(finish);
}

/** @param {string | null} test */
function enter(test) {
  if (!session || test === current) return;
  // What ran before the first test file, such as setup files, is counted with it.
  if (current) take();
  if (!isShared) tests.clear();
  if (test) tests.add(test);
  current = test;
  env.PROOFDIFF_TEST = test ?? "";
}

function finish() {
  if (!session || isFinished) return;
  isFinished = true;
  if (run.settings.original) {
    for (const file of Object.keys(require.cache)) if (file.endsWith(".json")) loaded.add(file);
  }
  if (nodeFolder && run.watched.length > 0) takeThroughNode(nodeFolder);
  take();
  run.note({ ended: run.id });
}

/** V8 keeps all that it has counters for, which in Jest is every earlier test file's heap. */
function releaseMemory() {
  const heap = require("node:v8").getHeapStatistics();
  if (isShared || run.watched.length === 0 || heap.used_heap_size < heap.heap_size_limit / 4)
    return;
  ask("Profiler.stopPreciseCoverage");
  require("node:v8").setFlagsFromString("--expose-gc");
  require("node:vm").runInNewContext("gc")();
  ask("Profiler.startPreciseCoverage", PRECISE);
}

/**
 * Keeps the project's code as Jest compiles it. Asking the debugger for it instead would slow down
 * every script that Jest compiles, and it compiles its own again for each test file.
 */
function keepCompiledCode() {
  /** @type {(code: string, options?: { filename?: string }) => void} */
  const keep = (code, options) => {
    const file = options?.filename;
    if (typeof file !== "string" || !run.isOwnFile(file)) return;
    compiled.set(file, (compiled.get(file) ?? new Set()).add(code));
  };
  const vm = require("node:vm");
  before(vm, "compileFunction", (_, [code, , options]) => keep(code, options));
  // Up to Jest 29.
  vm.Script = new Proxy(vm.Script, {
    construct(target, args, newTarget) {
      attempt(() => keep(args[0], args[1]));
      return Reflect.construct(target, args, newTarget);
    },
  });
}

/** @param {MapFinder} finder */
function findMapsWith(finder) {
  findMap = finder;
}

module.exports = { enter, findMapsWith, finish, keepCompiledCode, releaseMemory, start };
