// Reads source maps, and finds where each line of a source is in the code that was made from it.

"use strict";

const { existsSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { real } = require("./run.cjs");
const { scan } = require("./scan.cjs");

/** @typedef {{ sources: string[], sourcesContent?: (string | null)[], mappings: string }} SourceMap */

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
/** What Jest 29 and Vitest put before the first line, and their maps leave out. */
const WRAPPER =
  /^(\(\{"Object\.<anonymous>":function\([^)]*\)\{|'use strict';async \([^)]*\)=>\{\{)/;
const STATEMENT = /^(export\s+)?(return|throw|if|for|while|switch|const|let|var)\b(?![:?(])/;
/** A map is believed if this share of the source's lines has a word where the map says. */
const LEAST_AGREEMENT = 0.5;

/** @type {(json: string, file: string) => SourceMap | undefined} */
function parse(json, file) {
  let map;
  try {
    map = JSON.parse(json);
  } catch {
    return undefined;
  }
  if (typeof map?.mappings !== "string" || !Array.isArray(map.sources)) return undefined;
  const locate = (/** @type {string | null} */ name) => {
    if (name?.startsWith("file:///")) return real(fileURLToPath(name));
    return real(path.resolve(path.dirname(file), map.sourceRoot ?? "", name ?? ""));
  };
  const sources = map.sources.map(locate);
  // Some tools name the file that they transformed from another folder, or not at all.
  const isOwn =
    sources.length === 1 &&
    !existsSync(sources[0]) &&
    path.basename(sources[0]) === path.basename(file);
  return { ...map, sources: isOwn ? [file] : sources };
}

/**
 * The map that the last comment of its kind in `code` holds or names.
 * @type {(code: string, file: string) => SourceMap | undefined}
 */
function linked(code, file) {
  const url = [...code.matchAll(/\/\/[#@] sourceMappingURL=(\S+)[ \t\r]*$/gm)].at(-1)?.[1];
  if (!url) return undefined;
  const inline = /^data:[^,]*;base64,/.exec(url);
  if (inline) return parse(Buffer.from(url.slice(inline[0].length), "base64").toString(), file);
  const own = path.resolve(path.dirname(file), url);
  return url.length < 1000 && existsSync(own) ? parse(readFileSync(own, "utf8"), own) : undefined;
}

/**
 * @param {string} mappings
 * @returns {Generator<number[]>} Line and column in the code, then source, line and column.
 */
function* segments(mappings) {
  const fields = [0, 0, 0, 0, 0];
  for (const [line, group] of mappings.split(";").entries()) {
    fields[0] = 0;
    for (const segment of group.split(",")) {
      let [count, value, shift] = [0, 0, 0];
      for (const character of segment) {
        const digit = BASE64.indexOf(character);
        value |= (digit & 31) << shift;
        shift += 5;
        if (digit & 32) continue;
        fields[count++] += value & 1 ? -(value >>> 1) : value >>> 1;
        value = shift = 0;
      }
      if (count >= 4) yield [line, ...fields];
    }
  }
}

/** @param {string} text */
const lineStarts = (text) => [0, ...Array.from(text.matchAll(/\n/g), (it) => it.index + 1)];

/** @type {(text: string, at: number) => string | undefined} */
const wordAt = (text, at) =>
  /^[\w$#]+|^["'`]/.exec(text.slice(at, at + 40))?.[0].replace(/['`]/, '"');

/**
 * For each executable line of `source`, its offsets in `code`. Nothing if the map doesn't fit.
 * @type {(map: SourceMap, code: string, source: string, text: string) => Map<number, number[]> | undefined}
 */
function layout(map, code, source, text) {
  if (!map.sources.includes(source)) return undefined;
  const [codeStarts, textStarts] = [lineStarts(code), lineStarts(text)];
  codeStarts[0] = WRAPPER.exec(code)?.[0].length ?? 0;
  const lines = scan(text);
  const tokens = new Set(lines.flatMap((it) => it.tokens));
  /** @type {Map<number, { same: number[], other: number[] }>} */
  const found = new Map();
  for (const [codeLine, codeColumn, index, line, column] of segments(map.mappings)) {
    const [to, from] = [codeStarts[codeLine] + codeColumn, textStarts[line] + column];
    if (map.sources[index] !== source || !tokens.has(from) || !(to < code.length)) continue;
    const [word, isSame] = [wordAt(text, from), wordAt(code, to) === wordAt(text, from)];
    // esbuild places its helpers at the first word of the file, even if that begins a type.
    if (!isSame && ["interface", "type", "declare"].includes(word ?? "")) continue;
    const offsets = found.get(line + 1) ?? { same: [], other: [] };
    found.set(line + 1, offsets);
    (isSame ? offsets.same : offsets.other).push(to);
  }
  const agreeing = [...found.values()].filter((it) => it.same.length > 0).length;
  if (agreeing < found.size * LEAST_AGREEMENT || (found.size === 0 && map.mappings.length > 20))
    return undefined;

  /** @type {Map<number, number[]>} */
  const result = new Map();
  for (const { number, tokens: own, continues } of lines) {
    // Helpers that a compiler adds borrow the position of a neighbour, so a word's own place is best.
    const { same = [], other = [] } = found.get(number) ?? {};
    const offsets = same.length > 0 ? same : other.length > 0 ? other : result.get(continues ?? 0);
    // A bundler leaves out what nothing uses. That is still code, and it didn't run.
    const wasDropped = map.sources.length > 1 && STATEMENT.test(text.slice(own[0], own[0] + 20));
    if (offsets || wasDropped) result.set(number, offsets ?? []);
  }
  return result;
}

module.exports = { layout, linked, parse };
