// A node:test reporter that counts results by test file.
//
// It counts events because Node's own per-file summary calls a file a success when a suite's
// `after` hook has failed. The summary only says whose the events before it were, which matters
// for tests that a helper module defines.

import { resolve } from "node:path";

/** @typedef {"passed" | "failed" | "skipped"} Outcome */

/**
 * @param {AsyncIterable<import("node:test/reporters").TestEvent>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {Map<string, Record<Outcome, number>>} */
  const files = new Map();
  /** @type {{ file: string | undefined, outcome: Outcome }[]} */
  const pending = [];
  let unattributed = 0;

  /** @param {string} [owner] The file that ran, if Node says so. */
  const settle = (owner) => {
    for (const { file, outcome } of pending.splice(0)) {
      const counts = files.get(owner ?? file ?? "");
      if (counts) counts[outcome] += 1;
      else if (outcome === "failed") unattributed += 1;
    }
  };

  /**
   * Node reports on each file as if it were a test.
   * @param {{ name: string, nesting: number, file?: string }} test
   * @returns {boolean}
   */
  const isFile = ({ name, nesting, file }) => nesting === 0 && resolve(name) === file;

  for await (const { type, data } of events) {
    if (type === "test:enqueue" && isFile(data) && !files.has(resolve(data.name))) {
      files.set(resolve(data.name), { passed: 0, failed: 0, skipped: 0 });
    } else if (type === "test:summary") {
      settle(data.file);
    } else if (type === "test:pass" || type === "test:fail") {
      const { file } = data;
      const skipped = (data.skip ?? false) !== false || (data.todo ?? false) !== false;
      const isTest = !isFile(data) && data.details.type !== "suite";
      if (skipped) pending.push({ file, outcome: "skipped" });
      else if (type === "test:fail") pending.push({ file, outcome: "failed" });
      else if (isTest) pending.push({ file, outcome: "passed" });
      if (isFile(data)) settle();
    }
  }
  settle();
  yield JSON.stringify({ files: Object.fromEntries(files), unattributed });
}
