// A key presses the control that names it in data-keys. The page works without this file.
"use strict";

// One press leaves the page. A second would answer what the reviewer has not seen.
let leaving = false;
addEventListener("submit", () => (leaving = true));
addEventListener("pageshow", () => (leaving = false));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const field = event.target.closest("input");
  if (field?.name === "comment") {
    if (event.key === "Enter" || event.key === "Escape") {
      event.preventDefault();
      field.blur();
    }
    return;
  }
  // Arrows belong to a field, and Caps Lock changes nothing.
  if (field && event.key.length > 1) return;
  const key = event.key.length > 1 ? event.key : event.key.toLowerCase();
  const control = [...document.querySelectorAll("[data-keys]")].find(({ dataset }) => dataset.keys.split(" ").includes(key));
  if (!control) return;
  event.preventDefault();
  if (leaving || event.repeat) return;
  if (control.matches("input")) control.focus();
  else control.click();
});
