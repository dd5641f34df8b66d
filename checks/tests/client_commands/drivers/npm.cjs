// Evaluates code with npm's nrepl-client: node npm.cjs PORT CODE

/** @typedef {{ out?: string, err?: string, value?: string, status?: string[], "new-session"?: string }} Reply */
/** @typedef {(errors: Error[] | null, replies: Reply[]) => void} Callback */
/**
 * @typedef {import("node:net").Socket & {
 *   clone(then: Callback): void,
 *   eval(code: string, ns: undefined, session: string | undefined, then: Callback): void,
 *   close(session: string | undefined, then: Callback): void,
 * }} Connection
 */

/** @type {{ connect(options: { host: string, port: number }): Connection }} */
// @ts-expect-error The package has no types, so those that are used stand above.
const nrepl = require("nrepl-client");

const [port, code] = process.argv.slice(2);
const connection = nrepl.connect({ host: "127.0.0.1", port: Number(port) });

connection.clone((_, [clone]) => {
  const session = clone["new-session"];
  let isShown = false;
  connection.eval(code, undefined, session, (_, replies) => {
    // The library calls back again at each later status, with all the replies so far.
    if (isShown) return;
    isShown = true;
    for (const { out, err, value, status } of replies) {
      process.stdout.write(out ?? "");
      process.stderr.write(err ?? "");
      if (value !== undefined) console.log(value);
      if (status?.includes("error")) console.error(status.join(" "));
    }
    connection.close(session, () => connection.end());
  });
});
