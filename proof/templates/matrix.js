// The page's state is in its address. A control changes the address, and `render` follows it.
"use strict";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

const table = find("table", HTMLTableElement);
const controls = find("#controls", HTMLElement);
const text = find("#text", HTMLInputElement);
const client = find("#client", HTMLSelectElement);
const differences = find("#differences", HTMLInputElement);
const columns = find("#columns", HTMLDetailsElement);
const dialog = find("dialog", HTMLDialogElement);
const boxes = [...columns.querySelectorAll("input")];
const headings = [...table.rows[0].cells].slice(1);
const rows = [...table.rows].filter((row) => row.dataset.kind);

/** As search words, these match only a verdict. Otherwise "fail" would find "A failed load". */
const VERDICTS = new Set("pass fail warn skip works degraded broken untested working failing".split(" "));

const state = () => new URLSearchParams(location.hash.slice(1));

/**
 * @param {URLSearchParams} next
 * @param {boolean} [replace] Makes no new step for Back.
 */
function go(next, replace = false) {
  const query = String(next).replaceAll("%3A", ":");
  const url = location.href.split("#")[0] + (query && `#${query}`);
  if (url !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
  render();
}

// Filters

/** @param {boolean} [replace] */
function saveFilters(replace) {
  const next = new URLSearchParams();
  if (text.value) next.set("q", text.value);
  if (client.value) next.set("client", client.value);
  if (differences.checked) next.set("differences", "1");
  for (const box of boxes) if (!box.checked) next.append("hide", box.value);
  go(next, replace);
}

/** Whether a list of places in the clients table has the chosen client. @param {string} [places] */
const hasClient = (places = "") => places.split(" ").includes(String(client.selectedIndex - 1));

/** @type {(cell: HTMLTableCellElement) => string} */
const verdictOf = (cell) => cell.querySelector("button")?.textContent ?? "";

/** @param {HTMLTableCellElement} cell */
function searchText(cell) {
  const parts = cell.querySelector("template")?.content.querySelectorAll("[data-search], [data-search] li");
  return [cell, ...(parts ?? [])].map((part) => part.textContent).join(" ").toLowerCase();
}

/**
 * Whether one cell has all the words, so that "nbb fail" finds what fails on nbb.
 * @param {HTMLTableRowElement} row
 * @param {HTMLTableCellElement[]} cells
 * @param {string[]} words
 */
function matches(row, cells, words) {
  if (words.length === 0) return true;
  const label = `${row.dataset.name?.toLowerCase()} ${searchText(row.cells[0])}`;
  return cells.some((cell) => {
    const all = `${label} ${searchText(cell)} ${headings[cell.cellIndex - 1].title.toLowerCase()}`;
    return words.every((word) => (VERDICTS.has(word) ? cell.dataset.verdict === word : all.includes(word)));
  });
}

/** A check that was not tried says nothing about the server. @param {HTMLTableCellElement[]} cells */
function differ(cells) {
  const telling = cells.filter((cell) => !cell.querySelector(".not-tried"));
  return ["verdict", "score"].some((key) => new Set(telling.flatMap((cell) => cell.dataset[key] ?? [])).size > 1);
}

/** Hides the columns that are unticked, or that the search leaves out. @param {string[]} names */
function showColumns(names) {
  for (const [index, heading] of headings.entries()) {
    const isNamed = names.length === 0 || names.includes(heading.dataset.name?.toLowerCase() ?? "");
    heading.hidden = !boxes[index].checked || !isNamed;
  }
  const count = headings.filter((heading) => !heading.hidden).length;
  for (const row of table.rows) {
    if (row.classList.contains("group")) {
      row.cells[1].colSpan = Math.max(count, 1);
      row.cells[1].hidden = count === 0;
    } else {
      for (const heading of headings) row.cells[heading.cellIndex].hidden = heading.hidden;
    }
  }
  const summary = count < headings.length ? `Columns: ${count} of ${headings.length}` : "Columns";
  find("#columns summary", HTMLElement).textContent = summary;
}

function applyFilters() {
  const typed = text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const names = typed.filter((word) => headings.some((it) => it.dataset.name?.toLowerCase() === word));
  const words = typed.filter((word) => !names.includes(word));
  showColumns(names);
  const isChosen = client.selectedIndex > 0;
  // A client's features are rows only while it is chosen.
  const all = rows.filter((row) => row.dataset.kind !== "feature" || hasClient(row.dataset.clients));
  const shown = all.filter((row) => {
    const cells = [...row.cells].filter((cell) => cell.dataset.verdict && !cell.hidden);
    return (
      cells.length > 0 &&
      (!isChosen || hasClient(row.dataset.clients)) &&
      (!differences.checked || differ(cells)) &&
      matches(row, cells, words)
    );
  });
  for (const row of rows) row.hidden = !shown.includes(row);
  for (const group of table.tBodies) group.hidden = !group.querySelector("[data-kind]:not([hidden])");
  for (const button of table.querySelectorAll("[data-client]")) button.ariaExpanded = String(isChosen);
  find("output", HTMLOutputElement).value = `${shown.length} of ${all.length} rows`;
  find("#nothing", HTMLElement).hidden = shown.length > 0;
  showTotals(shown.filter((row) => row.dataset.kind === "check"));
  if (!current || current.closest("[hidden]")) makeCurrent(shown.flatMap(buttonsOf)[0]);
}

/** @type {(words: string) => HTMLElement} */
const small = (words) => Object.assign(document.createElement("small"), { textContent: words });

/** Takes the red out of the failures that don't hurt the chosen client. */
function markSpared() {
  for (const button of table.querySelectorAll("[data-spares] > button")) {
    const isSpared = hasClient(button.parentElement?.dataset.spares);
    button.className = isSpared ? "spared" : "fail";
    button.querySelector("[data-note]")?.remove();
    if (!isSpared) continue;
    const note = small(` not for ${client.selectedOptions[0].text}`);
    note.dataset.note = "";
    button.append(note);
  }
}

/** @param {HTMLTableRowElement[]} checks */
function showTotals(checks) {
  for (const { cellIndex } of headings) {
    /** @type {(selector: string) => number} */
    const count = (selector) => checks.filter((row) => row.cells[cellIndex].querySelector(selector)).length;
    const ran = count(".pass, .warn, .fail, .spared, .error");
    const name = client.selectedOptions[0].text;
    const failures = client.selectedIndex > 0 ? `${count(".fail")} fail for ${name}` : `${count(".fail")} fail`;
    table.tFoot?.rows[0].cells[cellIndex].replaceChildren(`${count(".pass")}/${ran} `, small(failures));
  }
}

// The open cell

/**
 * @param {string | undefined} row
 * @param {string | undefined} server
 */
function openCell(row = "", server = "") {
  const next = state();
  next.set("cell", row);
  next.set("server", server);
  go(next);
}

/** The cell that the address names, if the page has it. */
function openedCell() {
  const now = state();
  const heading = headings.find((it) => it.dataset.key === now.get("server"));
  return heading && rows.find((row) => row.dataset.key === now.get("cell"))?.cells[heading.cellIndex];
}

/** @param {HTMLTableCellElement} cell */
function tell(cell) {
  const row = cell.closest("tr");
  const subject = `${row?.dataset.name} on ${headings[cell.cellIndex - 1].title}`;
  find("#subject", HTMLElement).textContent = `${subject}: ${verdictOf(cell) || "not run"}`;
  const parts = [
    row?.cells[0].querySelector("small"),
    cell.querySelector("template")?.content,
    row?.cells[0].querySelector("template")?.content,
  ];
  find("#story", HTMLElement).replaceChildren(...parts.flatMap((part) => part?.cloneNode(true) ?? []));
  if (!dialog.open) dialog.showModal();
  find("dialog form button", HTMLButtonElement).focus();
  dialog.scrollTop = 0;
}

// The keyboard

/** @type {(row: HTMLTableRowElement) => HTMLButtonElement[]} */
const buttonsOf = (row) => [...row.querySelectorAll("button")].filter((it) => !it.parentElement?.hidden);

/** The one cell that Tab stops at. @type {HTMLButtonElement | undefined} */
let current;

/** @param {HTMLButtonElement | undefined} button */
function makeCurrent(button) {
  if (current) current.tabIndex = -1;
  current = button;
  if (current) current.tabIndex = 0;
}

/**
 * The cell that a key leads to. Those without a verdict are passed over.
 * @param {HTMLButtonElement} from
 * @param {string} key
 * @returns {HTMLButtonElement | undefined}
 */
function neighbour(from, key) {
  const [row, cell] = [from.closest("tr"), from.closest("td") ?? from.closest("th")];
  if (!row || !cell) return undefined;
  const across = buttonsOf(row);
  const down = rows
    .filter((other) => !other.hidden)
    .flatMap((other) => other.cells[cell.cellIndex].querySelector("button") ?? []);
  return {
    ArrowLeft: across[across.indexOf(from) - 1],
    ArrowRight: across[across.indexOf(from) + 1],
    ArrowUp: down[down.indexOf(from) - 1],
    ArrowDown: down[down.indexOf(from) + 1],
    Home: down.at(0),
    End: down.at(-1),
  }[key];
}

// From the address to the page, and back

function render() {
  const now = state();
  text.value = now.get("q") ?? "";
  client.selectedIndex = Math.max(0, [...client.options].findIndex((it) => it.value === now.get("client")));
  differences.checked = now.has("differences") && headings.length > 1;
  for (const box of boxes) box.checked = !now.getAll("hide").includes(box.value);
  markSpared();
  applyFilters();
  const cell = openedCell();
  if (cell) tell(cell);
  else dialog.close();
}

/** What is typed without leaving the field is one step for Back. */
let isTyping = false;

controls.addEventListener("input", ({ target }) => {
  saveFilters(target === text && isTyping);
  isTyping = target === text;
});
controls.addEventListener("submit", (event) => event.preventDefault());
text.addEventListener("blur", () => (isTyping = false));
find("#clear", HTMLButtonElement).addEventListener("click", () => go(new URLSearchParams()));

table.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  makeCurrent(button);
  const cell = button.closest("td");
  if (cell) return openCell(cell.closest("tr")?.dataset.key, headings[cell.cellIndex - 1].dataset.key);
  client.value = client.value ? "" : (button.dataset.client ?? "");
  saveFilters();
});

table.addEventListener("keydown", (event) => {
  if (!(event.target instanceof HTMLButtonElement) || event.altKey || event.metaKey) return;
  const next = neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  makeCurrent(next);
  next.focus();
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  const heading = headings[(openedCell()?.cellIndex ?? 1) - 1];
  if (target.dataset.opens) openCell(target.dataset.opens, heading.dataset.key);
  if (target.id === "jump") {
    controls.scrollIntoView();
    text.focus({ preventScroll: true });
  }
});

dialog.addEventListener("close", () => {
  // The event comes late: another cell may be open by now, or Back may have closed this one.
  if (!dialog.open && openedCell()) saveFilters();
});

window.addEventListener("popstate", () => {
  isTyping = false;
  render();
});
// After Back, a browser may restore the controls once this script has run.
window.addEventListener("pageshow", render);

for (const button of rows.flatMap(buttonsOf)) button.tabIndex = -1;
for (const control of document.querySelectorAll("#filters, #jump")) control.removeAttribute("hidden");
columns.hidden = headings.length === 1;
// With the focus on its cell, closing a cell that a link opened leaves the reader there.
makeCurrent(openedCell()?.querySelector("button") ?? undefined);
current?.focus();
render();
if (location.hash && !dialog.open) controls.scrollIntoView();
