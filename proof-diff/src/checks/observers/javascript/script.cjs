// Turns V8's counts for one script into notes on the lines of the watched sources in it.

"use strict";

const { existsSync, readFileSync, statSync } = require("node:fs");
const path = require("node:path");
const run = require("./run.cjs");
const { scan } = require("./scan.cjs");
const maps = require("./source_map.cjs");

/**
 * @typedef {import("node:inspector").Profiler.FunctionCoverage} FunctionCoverage
 * @typedef {(file: string) => string | false | undefined} MapFinder The runner's map, as JSON.
 * @typedef {{ id: string, file: string, readCode: () => string, findMap: MapFinder }} Script
 * @typedef {Map<number, number[]>} Layout For each executable line, its offsets in the script.
 * @typedef {{ layout: Layout, indents?: Map<number, number> }} Placement
 * @typedef {{ length: number, sources: Map<string, Placement>, functions: Map<number, number> }} Known
 */

const BUILD_FOLDER = /\/(dist|build|out|\.[^/]+)\//;
const watched = new Set(run.watched);

/** By script. @type {Map<string, Known | undefined>} */
const known = new Map();
/** By file: the watched sources that it is, or was built from. @type {Map<string, string[]>} */
const origins = new Map();
/** Jest compiles a file again for each test file. @type {Map<string, [string, Known["sources"]]>} */
const placed = new Map();
/** The layouts whose executable lines were noted. @type {WeakSet<Layout>} */
const noted = new WeakSet();

/** @param {string} file */
const read = (file) => readFileSync(file, "utf8").replace(/^\uFEFF/, "");

/** @type {(built: string, source: string) => boolean} */
function mayBeBuiltFrom(built, source) {
  const inRoot = (/** @type {string} */ file) => file.slice(run.settings.root.length);
  const stem = (/** @type {string} */ file) => path.basename(file).split(".")[0];
  const isTest = /[._-](test|spec)\.|\/(tests?|__tests__)\//.test(inRoot(built));
  const isCopy =
    stem(built) === stem(source) &&
    !isTest &&
    (path.extname(built) !== path.extname(source) ||
      inRoot(source).includes("/src/") !== inRoot(built).includes("/src/"));
  const isFromSrc = inRoot(source).includes("/src/") && inRoot(built).startsWith("/lib/");
  return isCopy || isFromSrc || BUILD_FOLDER.test(inRoot(built));
}

/** @param {string} file */
function originsOf(file) {
  let found = origins.get(file);
  if (found) return found;
  const map = existsSync(file) ? maps.linked(read(file), file) : undefined;
  found = [...new Set([file, ...(map?.sources ?? [])])].filter((it) => watched.has(it));
  for (const source of map ? [] : watched) {
    if (source !== file && mayBeBuiltFrom(file, source)) run.note({ maybeLoaded: source });
  }
  origins.set(file, found);
  return found;
}

/** Node runs TypeScript by blanking its types. @type {(code: string, text: string) => boolean} */
function isStripped(code, text) {
  if (code.length < text.length) return false;
  for (let at = 0; at < text.length; at += 1) {
    if (code[at] !== text[at] && !/[\s;()\uFEFF]/.test(code[at])) return false;
  }
  return true;
}

/** @type {(script: Script, code: string, source: string) => Placement | undefined} */
function place({ file, findMap }, code, source) {
  const text = read(source);
  if (source === file) {
    const isBlanked = /\.[cm]?ts$/.test(file) && isStripped(code, text);
    const shift = isBlanked ? 0 : code.indexOf(text);
    if (shift >= 0) {
      const lines = scan(isBlanked ? code.slice(0, text.length) : text);
      return {
        layout: new Map(lines.map((it) => [it.number, it.tokens.map((at) => at + shift)])),
        indents: new Map(
          lines.filter((it) => it.opens).map((it) => [it.tokens[0] + shift, it.start + shift]),
        ),
      };
    }
  }
  const given = findMap(file);
  for (const find of [() => given && maps.parse(given, file), () => maps.linked(code, file)]) {
    const map = find();
    const content = map && map.sourcesContent?.[map.sources.indexOf(source)];
    // Without the text that it was built from, only its age tells that a build is stale.
    const isStale = content
      ? content.replace(/^\uFEFF/, "").trimEnd() !== text.trimEnd()
      : statSync(file).mtimeMs < statSync(source).mtimeMs;
    const layout = map && !isStale && maps.layout(map, code, source, text);
    if (layout) return { layout };
  }
  return undefined;
}

/** @type {(script: Script) => Known | undefined} */
function examine(script) {
  const sources = originsOf(script.file);
  if (sources.length === 0) return undefined;
  const code = script.readCode();
  let [earlierCode, placements] = placed.get(script.file) ?? [];
  if (!placements || earlierCode !== code) {
    placements = new Map();
    for (const source of sources) {
      const placement = place(script, code, source);
      if (placement) placements.set(source, placement);
      else run.note(source === script.file ? { unmapped: source } : { maybeLoaded: source });
    }
    placed.set(script.file, [code, placements]);
  }
  return { length: code.length, sources: placements, functions: new Map() };
}

/**
 * @param {Known} script
 * @param {FunctionCoverage[]} functions Outer ones first, as V8 gives them.
 * @returns {Uint8Array} For each offset, whether the code there ran.
 */
function paint(script, functions) {
  const ran = new Uint8Array(script.length);
  const reported = new Set(functions.map((it) => it.ranges[0].startOffset));
  // After a reset V8 omits a function that wasn't called, even inside one that was resumed.
  const omitted = [...script.functions]
    .filter(([start]) => !reported.has(start))
    .map(([startOffset, endOffset]) => [{ startOffset, endOffset, count: 0 }]);
  const all = [...functions.map((it) => it.ranges), ...omitted];
  all.sort(([a], [b]) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const ranges of all) {
    script.functions.set(ranges[0].startOffset, ranges[0].endOffset);
    for (const it of ranges) ran.fill(it.count > 0 ? 1 : 0, it.startOffset, it.endOffset);
  }
  return ran;
}

/** @type {(script: Script, functions: FunctionCoverage[], test: string | null) => void} */
function note(script, functions, test) {
  if (!known.has(script.id)) known.set(script.id, examine(script));
  const found = known.get(script.id);
  if (!found) return;
  const counts = paint(found, functions);
  // Code that was compiled before counting began has one count for a whole function.
  const isCoarse = functions.some((it) => !it.isBlockCoverage && it.ranges[0].count > 0);
  for (const [source, { layout, indents }] of found.sources) {
    if (isCoarse) {
      run.note({ unmapped: source });
      continue;
    }
    // As in c8, the first line of an indented function runs when the function is defined.
    const isDefined = (/** @type {number} */ at) =>
      found.functions.has(at) && counts[indents?.get(at) ?? at];
    const ran = [...layout].filter(
      ([, offsets]) => offsets.some((at) => counts[at]) || isDefined(offsets[0]),
    );
    const executable = noted.has(layout) ? undefined : [...layout.keys()];
    noted.add(layout);
    run.note({ lines: { source, executable, ran: ran.map(([line]) => line), test } });
  }
}

module.exports = { note };
