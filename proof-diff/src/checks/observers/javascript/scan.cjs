// Finds the lines of a JavaScript or TypeScript text that hold code, without parsing it.

"use strict";

/**
 * @typedef {object} Line
 * @property {number} number From 1.
 * @property {number} start Its offset in the text.
 * @property {number[]} tokens The offsets of its words and literals.
 * @property {boolean} opens It ends by opening a block.
 * @property {number} [continues] The line on which a template that reaches into it begins.
 */

const COMMENT = /\/\/.*|\/\*[^]*?\*\/|^#!.*/y;
const STRING = /"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'/y;
const REGEX = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//y;
const TEMPLATE_PART = /[`}](?:[^`\\$]|\\[^]|\$(?!\{))*(?:`|\$\{)/y;
const WORD = /[\p{ID_Continue}$#]+/uy;
/** After these a slash starts a regular expression. */
const BEFORE_REGEX =
  /^(|[^\p{ID_Continue}$)\]<"'`]|return|typeof|case|in|of|void|yield|await|else)$/u;
/** Lines that only give shape to the code around them. */
const STRUCTURE = /^[\s{}()[\];,]*(else|try|do|finally|catch\s*(\([\w$\s:]*\))?)?[\s{}()[\];,]*$/;

/**
 * @param {string} text
 * @returns {Line[]}
 */
function scan(text) {
  /** @type {(Line & { code: string })[]} */
  const lines = [{ number: 1, start: 0, tokens: [], opens: false, code: "" }];
  /** For each open brace, whether it is a template's. @type {boolean[]} */
  const braces = [];
  let previous = "";
  for (let at = 0; at < text.length;) {
    const first = text[at];
    const match = (/** @type {RegExp} */ pattern) => {
      pattern.lastIndex = at;
      return pattern.exec(text)?.[0];
    };
    const isSpace = first <= " " || (first > "~" && /\s/.test(first));
    const comment = first === "/" || at === 0 ? match(COMMENT) : undefined;
    const isTemplate = first === "`" || (first === "}" && braces.pop());
    const token =
      isSpace || comment
        ? undefined
        : isTemplate
          ? match(TEMPLATE_PART)
          : first === "/"
            ? BEFORE_REGEX.test(previous)
              ? match(REGEX)
              : undefined
            : (match(WORD) ?? match(STRING));
    const piece = comment ?? token ?? first;
    const line = lines[lines.length - 1];
    if (!isSpace && !comment) {
      if (token) line.tokens.push(at);
      line.code += piece;
      line.opens = piece === "{";
      if (piece.endsWith("{")) braces.push(Boolean(isTemplate));
      previous = piece.endsWith("{") ? "{" : piece[0] === "/" && token ? '"' : piece;
    }
    for (let end = piece.indexOf("\n"); end >= 0; end = piece.indexOf("\n", end + 1)) {
      const start = at + end + 1;
      const rest = token
        ? { tokens: [start], code: "`", continues: line.number }
        : { tokens: [], code: "" };
      lines.push({ number: lines.length + 1, start, opens: false, ...rest });
    }
    at += piece.length;
  }
  return lines.filter((it) => it.tokens.length > 0 && !STRUCTURE.test(it.code));
}

module.exports = { scan };
