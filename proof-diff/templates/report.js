// Filters the files. Without scripts the report is whole and the filters stay hidden.

/**
 * @param {string} id
 * @returns {HTMLInputElement}
 */
function control(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @returns {void} */
function filter() {
  const files = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-status]"));
  const words = control("text").value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const file of files) {
    const text = file.dataset.text?.toLowerCase() ?? "";
    file.hidden =
      !words.every((word) => text.includes(word)) ||
      ["status", "risk"].some((id) => control(id).value && control(id).value !== file.dataset[id]);
    if (!file.hidden) shown += 1;
  }
  control("shown").value = `${shown} of ${files.length}`;
}

document.querySelector("search")?.removeAttribute("hidden");
document.addEventListener("input", filter);
// After Back, the browser restores the controls once this script has run, and sends no `input`.
window.addEventListener("pageshow", () => setTimeout(filter));
filter();
