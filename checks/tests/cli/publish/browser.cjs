// Uses the page that matrix.rs makes, as a person would.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

/** @type {(page: Page) => Promise<string[]>} */
const checksShown = (page) => page.locator(".id:visible").allTextContents();

/** @param {Page} page */
async function filters(page) {
  assert.equal((await checksShown(page)).length, 4);
  await page.getByLabel("Filter by text").fill("ADDS eval");
  assert.deepEqual(await checksShown(page), ["eval.value"]);
  await page.getByLabel("Filter by text").fill("");
  await page.getByLabel("Filter by client").selectOption("CIDER");
  assert.deepEqual(await checksShown(page), ["eval.value", "op.unknown"]);
  await page.getByLabel("Filter by client").selectOption("All clients");
  await page.getByLabel("Differences only").check();
  assert.deepEqual(await checksShown(page), ["eval.value"]);
  assert.equal(await page.locator("output").textContent(), "1 of 6 rows");
}

/** @param {Page} page */
async function keyboard(page) {
  await page.getByLabel("Differences only").focus();
  for (const key of ["Tab", "Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  const story = await page.getByRole("dialog").innerText();
  for (const part of ["eval.value on one 1.0: fail", "gave 4", "-> (+ 1 2)", "Sums matter."]) {
    assert.ok(story.includes(part), `${part} is not in ${story}`);
  }
  const link = page.getByRole("dialog").getByRole("link");
  assert.equal(await link.getAttribute("href"), "https://example.com/c");
  for (const key of ["Escape", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.locator("#subject").textContent(), "eval.value on go 2: pass");
}

/** @param {Page} page */
async function clientLeadsToCheck(page) {
  await page.getByRole("button", { name: "degraded" }).click();
  await page.getByRole("button", { name: "eval.value" }).click();
  assert.match(await page.getByRole("dialog").innerText(), /gave 4/);
}

/** @param {Page} page */
async function markupStaysText(page) {
  for (const name of ["broken", "fail expected"]) {
    await page.getByRole("button", { name }).click();
    assert.match(await page.locator("#story").innerText(), /<img src=x/);
    assert.equal(await page.locator("img, a:not([href^='https://'])").count(), 0);
    await page.keyboard.press("Escape");
  }
}

/** @param {Page} page */
async function lightAndDark(page) {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await paper(), "rgb(255, 255, 255)");
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await paper(), "rgb(20, 23, 28)");
}

/** @param {Page} page */
async function phone(page) {
  await page.setViewportSize({ width: 360, height: 640 });
  await page.getByRole("button", { name: "fail expected" }).click();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  for (const fixed of [page.getByRole("dialog"), page.locator("tfoot th")]) {
    const box = await fixed.boundingBox();
    assert.ok(box && box.x >= 0 && box.x + box.width <= 360, JSON.stringify(box));
  }
}

async function main() {
  const url = pathToFileURL(process.argv[2]).href;
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    for (const test of [filters, keyboard, clientLeadsToCheck, markupStaysText, lightAndDark, phone]) {
      const page = await browser.newPage({ colorScheme: "light" });
      /** @type {string[]} */
      const mishaps = [];
      page.on("pageerror", (error) => mishaps.push(error.message));
      page.on("console", (message) => mishaps.push(message.text()));
      page.on("request", (request) => request.url() === url || mishaps.push(request.url()));
      await page.goto(url);
      await test(page);
      assert.deepEqual(mishaps, [], test.name);
      await page.close();
    }
  } finally {
    await browser.close();
  }
}

void main();
