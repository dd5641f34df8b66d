// Writes a run's line records from its processes' notes, leaving out what is in doubt.

"use strict";

const { existsSync, readFileSync } = require("node:fs");
const run = require("./run.cjs");

/** @param {run.Note[]} notes */
function write(notes) {
  const all = (/** @type {keyof run.Note} */ key) =>
    new Set(notes.map((it) => it[key]).filter(Boolean));
  const [ended, unmapped, maybeLoaded] = [all("ended"), all("unmapped"), all("maybeLoaded")];
  const sawEverything = ended.size > 0 && [...all("began")].every((it) => ended.has(it));
  const seen = new Set();
  for (const { lines } of notes) {
    if (!lines || unmapped.has(lines.source)) continue;
    seen.add(lines.source);
    run.record({ kind: "lines", ...lines });
  }
  for (const source of sawEverything ? run.watched : []) {
    if (seen.has(source) || unmapped.has(source) || maybeLoaded.has(source)) continue;
    // Only a compiler can tell types from code.
    const isPlain = /\.[cm]?js$/.test(source) && existsSync(source);
    const lines = isPlain ? require("./scan.cjs").scan(readFileSync(source, "utf8")) : undefined;
    run.record({
      kind: "lines",
      source,
      executable: lines?.map((it) => it.number),
      ran: [],
      test: null,
    });
  }
}

module.exports = { write };
