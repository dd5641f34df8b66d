// The records of test results, with names and messages in one form for all runners.

"use strict";

const { inspect, stripVTControlCharacters } = require("node:util");
const run = require("./run.cjs");

/** @typedef {"passed" | "failed" | "skipped"} Outcome */

const MESSAGE_LINES = 5;
const LINE_LENGTH = 300;
/** Jest's headings and excerpts of code, and the legends of diffs. */
const DECORATION =
  /^(●|>? *\d* *\||[-+] (Expected|Received|Snapshot|actual|expected)( +[-+] \w+)?$)/;

/** @type {Map<string, number>} */
const uses = new Map();

/** @param {any} error Anything that was thrown, or a runner's text for it. */
function describe(error) {
  let text = typeof error === "string" ? error : inspect(error);
  if (typeof error?.message === "string") {
    const isNamed = error.name && !error.message.startsWith(error.name);
    text = isNamed ? `${error.name}: ${error.message}` : error.message;
  }
  const lines = stripVTControlCharacters(text)
    .split(/\n\s+at \S/)[0]
    .split("\n")
    .map((line) => line.trim().slice(0, LINE_LENGTH))
    .filter((line) => line && !DECORATION.test(line));
  // In a long diff, the lines that are the same tell nothing.
  const changes = lines.slice(1).filter((line) => /^[-+] /.test(line));
  const isLongDiff = lines.length > MESSAGE_LINES && changes.length > 0;
  const telling = isLongDiff ? [lines[0], ...changes] : lines;
  return telling.slice(0, MESSAGE_LINES).join("\n");
}

/**
 * @param {string} path
 * @param {string[]} titles Of the suites and the test. None for the file itself.
 * @param {Outcome} outcome
 * @param {unknown} [cause]
 */
function test(path, titles, outcome, cause) {
  const file = run.real(path);
  // A title that holds a path must be the same in another checkout.
  const title = titles
    .map((it) => it || "(no name)")
    .join(" > ")
    .replaceAll(run.settings.root, ".");
  const key = `${file}\0${title}`;
  const use = (uses.get(key) ?? 0) + 1;
  uses.set(key, use);
  if (use > 1 && !title) return;
  const name = use > 1 ? `${title} (${use})` : title;
  const message = outcome === "failed" ? describe(cause) : undefined;
  run.record({ kind: "test", file, name, outcome, message });
}

/** @param {string} file */
function empty(file) {
  run.record({ kind: "empty", file: run.real(file) });
}

/** @param {unknown} cause */
function error(cause) {
  run.record({ kind: "error", message: describe(cause) });
}

module.exports = { empty, error, test };
