// Conveniences only: every page works without this file.
"use strict";

// A menu applies when it is picked with a pointer. Arrow keys change a closed
// menu at each press, so the keyboard applies with the button.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true));
addEventListener("keydown", () => (byPointer = false));
addEventListener("change", ({ target }) => {
  if (target.matches(".date input")) target.form.elements.range.value = "custom";
  else if (byPointer && target.matches(".filters select") && target.value !== "custom") target.form.requestSubmit();
});

// Back brings a page as it was left, with the menu at the filter that led away from it.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) document.querySelectorAll("form.filters").forEach((form) => form.reset());
});

// Empty filters stay out of the address.
addEventListener("formdata", ({ formData, target }) => {
  if (target.method !== "get") return;
  for (const [key, value] of [...formData]) if (value === "") formData.delete(key);
  if (formData.has("range")) for (const key of formData.get("range") === "custom" ? ["range"] : ["from", "to"]) formData.delete(key);
});

// Only the browser knows the reader's time zone.
function offerZone() {
  const menu = document.querySelector("select[name=tz]");
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (menu && zone && zone !== "UTC" && menu.value !== zone) menu.add(new Option(zone, zone));
}
offerZone();

// A link to a folded turn opens the fold.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest("details:not([open])");
  if (fold) {
    fold.open = true;
    target.scrollIntoView();
  }
}
addEventListener("hashchange", reveal);
reveal();

// What was searched for may be far down a long turn.
addEventListener("load", () => document.querySelector(".turn:target mark.found")?.scrollIntoView({ block: "nearest" }));

// The chosen span may be far down a long tree.
document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" });

// A chart is one stop for Tab, and the arrow keys move along it.
function prepareCharts() {
  for (const chart of document.querySelectorAll(".chart")) {
    const points = [...chart.querySelectorAll("a")];
    points.slice(0, -1).forEach((point) => point.setAttribute("tabindex", "-1"));
    chart.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step && !event.altKey && !event.metaKey) points[points.indexOf(event.target) + step]?.focus();
    });
  }
}
prepareCharts();

// A live page refreshes itself, but not under its reader's hands.
// A menu that was closed, with Escape too, keeps the focus but is not in use.
const changed = (menu) => menu.selectedIndex !== Math.max(0, [...menu.options].findIndex((option) => option.defaultSelected));
const isOpen = (menu) => CSS.supports("selector(:open)") && menu.matches(":open");
const inUse = () =>
  document.hidden || document.querySelector("main :focus-visible:not(select)") || !getSelection().isCollapsed ||
  [...document.querySelectorAll("main select:focus")].some((menu) => isOpen(menu) || changed(menu)) ||
  [...document.querySelectorAll("main .date input")].some((input) => input.value.slice(0, 16) !== input.defaultValue.slice(0, 16));

async function refresh() {
  if (inUse()) return;
  let fresh;
  let why = "The server does not answer";
  try {
    // A proxy whose session has ended sends us off to sign in or, if JSON will do, answers 401.
    const response = await fetch(location.origin + location.pathname + location.search, {
      headers: { Accept: "text/html, application/json" }, redirect: "manual", signal: AbortSignal.timeout(20_000),
    });
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) fresh = answer;
    else if (response.type === "opaqueredirect" || [401, 403].includes(response.status))
      why = answer.querySelector("[data-why]")?.dataset.why ?? "You are no longer signed in";
  } catch {
    // The notice below says so.
  }
  document.querySelector(".stale span").textContent = why;
  document.querySelector(".stale").hidden = Boolean(fresh);
  if (fresh && !inUse()) {
    document.title = fresh.title;
    const menu = document.querySelector("main select:focus")?.name;
    for (const part of ["main", ".tags"]) document.querySelector(part).replaceWith(fresh.querySelector(part));
    prepareCharts();
    offerZone();
    if (menu) document.querySelector(`select[name="${menu}"]`)?.focus({ preventScroll: true });
  }
}
// A link to the same address with a fragment would only scroll.
document.querySelector(".stale a").addEventListener("click", (event) => (event.preventDefault(), location.reload()));
if (document.querySelector("[data-live]")) {
  setInterval(refresh, 30_000);
  document.addEventListener("visibilitychange", refresh);
}
