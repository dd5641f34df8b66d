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
const filters = find("header form", HTMLFormElement);
const dialog = find("dialog", HTMLDialogElement);
const story = find("#story", HTMLElement);
const rows = [...table.rows].filter((row) => "clients" in row.dataset);

/** @type {(row: HTMLTableRowElement) => HTMLButtonElement[]} */
const buttonsOf = (row) => [...row.querySelectorAll("button")];

/** The one cell that Tab stops at. @type {HTMLButtonElement | undefined} */
let current;

/** @param {HTMLButtonElement | undefined} button */
function makeCurrent(button) {
  if (current) current.tabIndex = -1;
  current = button;
  if (current) current.tabIndex = 0;
}

function applyFilters() {
  const words = find("#text", HTMLInputElement).value.toLowerCase().split(/\s+/);
  const client = find("#client", HTMLSelectElement).value;
  const differences = find("#differences", HTMLInputElement).checked;
  for (const row of rows) {
    const label = row.cells[0].textContent?.toLowerCase() ?? "";
    row.hidden = !(
      words.every((word) => label.includes(word)) &&
      (client === "" || row.dataset.clients?.split(" ").includes(client)) &&
      (!differences || "differs" in row.dataset)
    );
  }
  for (const group of table.tBodies) {
    group.hidden = !group.querySelector("[data-clients]:not([hidden])");
  }
  const shown = rows.filter((row) => !row.hidden);
  find("output", HTMLOutputElement).value = `${shown.length} of ${rows.length} rows`;
  makeCurrent(shown.length > 0 ? buttonsOf(shown[0])[0] : undefined);
}

/** @param {HTMLTableCellElement} cell */
function tell(cell) {
  const label = cell.closest("tr")?.cells[0];
  const name = (label?.querySelector(".id") ?? label)?.textContent;
  const server = table.rows[0].cells[cell.cellIndex].textContent?.trim();
  const verdict = cell.textContent || "not run";
  find("#subject", HTMLElement).textContent = `${name} on ${server}: ${verdict}`;
  const parts = [
    label?.querySelector("small"),
    cell.querySelector("template")?.content,
    label?.querySelector("template")?.content,
  ];
  story.replaceChildren(...parts.flatMap((part) => (part ? [part.cloneNode(true)] : [])));
  story.dataset.column = String(cell.cellIndex);
  if (!dialog.open) dialog.showModal();
  find("dialog form button", HTMLButtonElement).focus();
}

/**
 * The cell that a key leads to. Those without a verdict are passed over.
 * @param {HTMLButtonElement} from
 * @param {string} key
 * @returns {HTMLButtonElement | undefined}
 */
function neighbour(from, key) {
  const [row, cell] = [from.closest("tr"), from.closest("td")];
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

table.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  const cell = button?.closest("td");
  if (!button || !cell) return;
  makeCurrent(button);
  tell(cell);
});

table.addEventListener("keydown", (event) => {
  if (!(event.target instanceof HTMLButtonElement) || event.altKey || event.metaKey) return;
  const next = neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  makeCurrent(next);
  next.focus();
});

dialog.addEventListener("click", ({ target }) => {
  const id = target instanceof HTMLElement ? target.dataset.check : undefined;
  const row = id && rows.find((other) => other.dataset.id === id);
  if (row) tell(row.cells[Number(story.dataset.column)]);
});

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
for (const button of rows.flatMap(buttonsOf)) button.tabIndex = -1;
filters.hidden = false;
applyFilters();
