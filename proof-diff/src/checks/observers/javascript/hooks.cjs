// Ways to listen to a runner that can't change what it does, even if the listener throws.

"use strict";

/** @typedef {(self: any, args: any[], result?: any) => unknown} Listener */

let failed = false;

/**
 * @template T
 * @param {() => T} action
 * @returns {T | undefined}
 */
function attempt(action) {
  try {
    return action();
  } catch {
    failed = true;
    return undefined;
  }
}

/** @type {(object: any, method: string, listener: Listener) => void} */
function before(object, method, listener) {
  const original = object[method];
  object[method] = function (/** @type {any[]} */ ...args) {
    attempt(() => listener(this, args));
    return original.apply(this, args);
  };
}

/** @type {(object: any, method: string, listener: Listener) => void} */
function after(object, method, listener) {
  const original = object[method];
  object[method] = function (/** @type {any[]} */ ...args) {
    const result = original.apply(this, args);
    attempt(() => listener(this, args, result));
    return result;
  };
}

/** @type {(emitter: any, event: string, listener: (...args: any[]) => unknown) => void} */
function on(emitter, event, listener) {
  emitter.on(event, (/** @type {any[]} */ ...args) => attempt(() => listener(...args)));
}

/** Whether a listener threw, so that what this process recorded may have gaps. */
const hasFailed = () => failed;

module.exports = { after, attempt, before, hasFailed, on };
