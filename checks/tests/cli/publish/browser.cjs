// Uses the pages that matrix.rs makes in the working folder, as a person would.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const shown = async (page, selector) =>
  (await page.locator(`${selector}:visible`).allTextContents()).map((text) => text.trim());

/** @type {(page: Page) => Promise<string[]>} */
const checksShown = (page) => shown(page, ".id");

/** @type {(page: Page, row: string, column: number) => Locator} */
const cell = (page, row, column) => page.locator(`[data-key="${row}"] td button`).nth(column);

/** @type {(page: Page, text: string) => Promise<void>} */
const search = (page, text) => page.getByLabel("Filter by text").fill(text);

/** @type {(page: Page, name: string) => Promise<unknown>} */
const choose = (page, name) => page.getByLabel("Filter by client").selectOption({ label: name });

/** @type {(it: Locator) => Promise<string>} */
const background = (it) => it.evaluate((element) => getComputedStyle(element).backgroundColor);

/** @type {(it: Locator, parts: string[]) => Promise<void>} */
async function assertHas(it, parts) {
  const text = await it.innerText();
  for (const part of parts) assert.ok(text.includes(part), `${part} is not in ${text}`);
}

/** Closes the open cell, and waits for the address to follow. @param {Page} page */
async function escape(page) {
  await page.keyboard.press("Escape");
  await page.waitForURL((url) => !url.hash.includes("cell="));
}

/** @param {Page} page */
async function filters(page) {
  assert.equal((await checksShown(page)).length, 5);
  await search(page, "ADDS eval");
  assert.deepEqual(await checksShown(page), ["eval.value"]);
  await search(page, "");
  await choose(page, "CIDER");
  assert.deepEqual(await checksShown(page), ["eval.value", "op.unknown"]);
  await choose(page, "All clients");
  await page.getByLabel("Differences only").check();
  assert.deepEqual(await checksShown(page), ["eval.value"]);
  assert.equal(await page.locator("output").textContent(), "1 of 7 rows");
}

/** @param {Page} page */
async function keyboard(page) {
  await page.getByText("Legend").focus();
  for (const key of ["Tab", "Tab", "ArrowRight", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  const dialog = page.getByRole("dialog");
  await assertHas(dialog, ["eval.value on one (1.0): fail", "gave 4", "-> (+ 1 2)", "Sums matter."]);
  assert.equal(await dialog.getByRole("link").getAttribute("href"), "https://example.com/c");
  for (const key of ["Escape", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.locator("#subject").textContent(), "eval.value on go (2): pass");
}

/** @param {Page} page */
async function clientLeadsToCheck(page) {
  await page.getByRole("button", { name: "degraded" }).click();
  await page.getByRole("button", { name: "eval.value" }).click();
  await assertHas(page.getByRole("dialog"), ["gave 4"]);
}

/** @param {Page} page */
async function markupStaysText(page) {
  for (const name of ["broken", "fail expected"]) {
    await page.locator("table").getByRole("button", { name }).click();
    await assertHas(page.locator("#story"), ["<img src=x"]);
    assert.equal(await page.locator("img, a:not([href^='https://'])").count(), 0);
    // Names that are all markup also survive the address.
    await page.reload();
    await assertHas(page.locator("#subject"), [name]);
    await escape(page);
  }
}

/** @param {Page} page */
async function lightAndDark(page) {
  assert.equal(await background(page.locator("body")), "rgb(255, 255, 255)");
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await background(page.locator("body")), "rgb(20, 23, 28)");
}

/** @param {Page} page */
async function phone(page) {
  await page.setViewportSize({ width: 360, height: 640 });
  await page.getByText("Legend").click();
  await page.locator("table").getByRole("button", { name: "fail expected" }).click();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  for (const fixed of [page.getByRole("dialog"), page.locator("tfoot th")]) {
    const box = await fixed.boundingBox();
    assert.ok(box && box.x >= 0 && box.x + box.width <= 360, JSON.stringify(box));
  }
}

/** @param {Page} page */
async function scoresAndFeatures(page) {
  const scores = await shown(page, '[data-key="client:cider"] td');
  assert.deepEqual(scores, ["works 2 of 2", "degraded 1 of 2", "works 2 of 2"]);
  assert.deepEqual(await shown(page, '[data-kind="feature"]'), []);
  await page.getByRole("button", { name: "CIDER" }).press("Enter");
  assert.deepEqual(await shown(page, '[data-kind="feature"] th'), ["connect", "output"]);
  assert.deepEqual(await shown(page, '[data-key="client:cider:output"] td'), ["working", "failing", "working"]);
  await page.getByRole("button", { name: "failing" }).click();
  await page.getByRole("button", { name: "eval.stderr" }).click();
  await assertHas(page.getByRole("dialog"), ["2027-01-02", "Hurts CIDER", "proof --exact eval.stderr"]);
}

/** @param {Page} page */
async function addressHoldsTheState(page) {
  const assertFiltered = async () => {
    assert.deepEqual(await checksShown(page), ["eval.value", "eval.stderr"]);
    assert.equal(await page.getByLabel("Filter by text").inputValue(), "eval");
    assert.equal(await page.getByLabel("Filter by client").inputValue(), "cider");
  };
  const assertOpen = async () => {
    await assertFiltered();
    assert.deepEqual(await shown(page, "#subject"), ["eval.stderr on mine (1.0.0, 2027-01-02 00:00:00 UTC): fail"]);
  };
  await choose(page, "CIDER");
  await page.getByLabel("Filter by text").pressSequentially("eval");
  await cell(page, "eval.stderr", 1).click();
  const copied = page.url();
  await page.reload();
  await assertOpen();
  await page.goto("about:blank");
  await page.goBack();
  await assertOpen();
  await page.goBack();
  await assertFiltered();
  assert.deepEqual(await shown(page, "dialog"), []);
  await page.goBack();
  assert.deepEqual(await checksShown(page), ["eval.value", "eval.stderr", "interrupt.running"]);
  await page.goto("about:blank");
  await page.goto(copied);
  await assertOpen();
  await escape(page);
  assert.equal(await page.locator(":focus").textContent(), "fail");
}

/** @param {Page} page */
async function unknownNamesInTheAddressAreIgnored(page) {
  await page.goto(`${page.url()}#client=gone&hide=gone&cell=%22]%&server=mine`);
  await page.reload();
  assert.equal((await checksShown(page)).length, 104);
  assert.deepEqual(await shown(page, "dialog"), []);
}

/** @param {Page} page */
async function totalsAndRedFollowTheClient(page) {
  const total = async () => (await shown(page, "tfoot td"))[1];
  const failure = cell(page, "eval.stderr", 1);
  const red = await background(failure);
  assert.equal(await total(), "101/102 1 fail");
  await choose(page, "Calva");
  assert.equal(await total(), "1/2 0 fail for Calva");
  assert.equal(await failure.textContent(), "fail not for Calva");
  assert.notEqual(await background(failure), red);
  await choose(page, "CIDER");
  assert.equal(await background(failure), red);
  await search(page, "stderr");
  assert.equal(await total(), "0/1 1 fail for CIDER");
}

/** @param {Page} page */
async function cellOpensAtItsTop(page) {
  const dialog = page.locator("dialog");
  await cell(page, "eval.stderr", 1).click();
  assert.equal(await dialog.evaluate((it) => ((it.scrollTop = 200), it.scrollTop)), 200);
  await escape(page);
  await cell(page, "eval.value", 1).click();
  assert.deepEqual(await dialog.evaluate((it) => [it.scrollTop, it.scrollHeight > it.clientHeight]), [0, true]);
}

/** @param {Page} page */
async function searchFindsVerdictsSymptomsAndServers(page) {
  for (const [words, ids] of Object.entries({
    fail: ["eval.stderr"],
    vanish: ["eval.stderr"],
    "not offered": ["interrupt.running"],
    "clojure fail": [],
    "mine fail": ["eval.stderr"],
  })) {
    await search(page, words);
    assert.deepEqual(await checksShown(page), ids, words);
  }
  assert.deepEqual(await shown(page, "thead th span"), ["mine", "mine"]);
}

/** @param {Page} page */
async function columnsHideAndFiltersClear(page) {
  await page.getByLabel("Differences only").check();
  // stdin.line was not tried on one server, which is no difference.
  assert.deepEqual(await checksShown(page), ["eval.stderr", "interrupt.running"]);
  await page.getByText("Columns").click();
  await page.getByRole("checkbox", { name: "2027-01-02" }).uncheck();
  await page.reload();
  assert.deepEqual(await shown(page, "thead th span"), ["clojure", "mine"]);
  assert.deepEqual(await shown(page, "#nothing"), ["Nothing matches these filters."]);
  await page.getByRole("button", { name: "Clear filters" }).click();
  assert.equal((await checksShown(page)).length, 104);
  assert.equal((await shown(page, "thead th")).length, 3);
  assert.equal(new URL(page.url()).hash, "");
}

/** @param {Page} page */
async function printsEveryRow(page) {
  const sheets = (await page.pdf()).toString("latin1").match(/\/Type \/Page\b/g)?.length ?? 0;
  assert.ok(sheets >= 3, `${sheets} sheets`);
  await page.emulateMedia({ media: "print" });
  assert.ok(await page.locator("#grid").evaluate((it) => it.scrollHeight === it.clientHeight));
}

/** @param {Page} page */
async function legendAndHeadings(page) {
  await page.getByText("Legend").click();
  const terms = await shown(page, "#legend dt");
  const ofClients = ["works", "degraded", "broken", "untested"];
  const ofFeatures = ["working", "rare faults", "failing", "not offered"];
  for (const term of [...ofClients, ...ofFeatures, "not tried", "expected", "builtin"]) {
    assert.ok(terms.includes(term), term);
  }
  const skips = [cell(page, "interrupt.running", 1), cell(page, "stdin.line", 1)];
  assert.deepEqual(await Promise.all(skips.map((it) => it.textContent())), ["not offered", "not tried"]);
  assert.notEqual(await background(skips[0]), await background(skips[1]));
  assert.deepEqual(await shown(page, "thead th"), [
    "clojure nREPL 1.0.0",
    "mine 1.0.0 2027-01-02 00:00:00 UTC",
    "mine 1.0.0 2027-01-03 00:00:00 UTC",
  ]);
}

/** @param {Page} page */
async function opensWithTheToDoList(page) {
  const item = page.locator("#todo article");
  await assertHas(item, ["1. warnings vanish", "hurts CIDER", "(warn)", '"nil"', '"careful"']);
  await assertHas(page.locator("#fixes"), ["warnings vanish (eval.stderr): hurts CIDER"]);
  await assertHas(page.locator("#clients"), ["degraded 1 of 2", "failing: output"]);
  for (const viewport of [{ width: 1280, height: 720 }, { width: 390, height: 720 }]) {
    await page.setViewportSize(viewport);
    const box = await item.getByText("proof --exact eval.stderr").boundingBox();
    assert.ok(box && box.y + box.height < viewport.height, JSON.stringify(box));
  }
  await item.getByRole("button", { name: "eval.stderr" }).click();
  await assertHas(page.getByRole("dialog"), ["Exchange", "earlier"]);
}

/** proofdiff's script, on as much of its page as the script reads. @param {Page} page */
async function proofdiffFiltersAfterBack(page) {
  await page.locator("#text").fill("kept");
  await page.goto("about:blank");
  await page.goBack();
  await page.getByText("1 of 2").waitFor();
  assert.equal(await page.locator("#text").inputValue(), "kept");
  assert.deepEqual(await shown(page, "[data-status]"), ["kept"]);
}

const TESTS = {
  "old.html": [filters, keyboard, clientLeadsToCheck, markupStaysText, lightAndDark, phone],
  "odd.html": [markupStaysText, phone],
  "ranked.html": [
    scoresAndFeatures,
    addressHoldsTheState,
    unknownNamesInTheAddressAreIgnored,
    totalsAndRedFollowTheClient,
    cellOpensAtItsTop,
    searchFindsVerdictsSymptomsAndServers,
    columnsHideAndFiltersClear,
    printsEveryRow,
    legendAndHeadings,
  ],
  "single.html": [opensWithTheToDoList, printsEveryRow],
  "proofdiff.html": [proofdiffFiltersAfterBack],
};

async function main() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    for (const [file, tests] of Object.entries(TESTS)) {
      const url = pathToFileURL(file).href;
      for (const test of tests) {
        const page = await browser.newPage({ colorScheme: "light" });
        /** @type {string[]} */
        const mishaps = [];
        page.on("pageerror", (error) => mishaps.push(error.message));
        page.on("console", (message) => mishaps.push(message.text()));
        page.on("request", (request) => request.url().split("#")[0] === url || mishaps.push(request.url()));
        await page.goto(url);
        await test(page);
        assert.deepEqual(mishaps, [], `${test.name} on ${file}`);
        await page.close();
      }
    }
  } finally {
    await browser.close();
  }
}

void main();
