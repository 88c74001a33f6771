// The collective screen works without this file. It keeps the page fresh, and still under its reader.

const AIMING_MS = 1500;
let pointerMoved = -Infinity;
document.addEventListener("pointermove", () => (pointerMoved = performance.now()));

function isBeingRead(entries) {
  const selection = getSelection();
  const selecting = !selection.isCollapsed && entries.contains(selection.anchorNode);
  const scrolledInto = entries.getBoundingClientRect().top < 0;
  return selecting || scrolledInto || entries.matches(":hover, :focus-within");
}

// While the trace is being read, its entries are refreshed and new ones wait behind a button.
document.addEventListener("htmx:configRequest", (event) => {
  if (event.detail.elt.id !== "poll") return;
  // Nobody sees a hidden tab, so the access log must not say that they did.
  if (document.hidden) return event.preventDefault();
  const entries = document.getElementById("entries");
  if (isBeingRead(entries)) event.detail.parameters.up_to = entries.dataset.newest;
});

document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  if (elt.id !== "poll" || xhr.status !== 200) return;
  const focused = document.activeElement;
  for (const fresh of new DOMParser().parseFromString(xhr.responseText, "text/html").body.children) {
    const part = document.getElementById(fresh.id);
    // Rows do not change places under a pointer that is about to click one.
    if (part.id === "people" && part.matches(":hover") && performance.now() - pointerMoved < AIMING_MS) continue;
    morph(part, fresh);
    htmx.process(part);
  }
  // A node that had to move, or a link that was replaced, has lost it.
  if (document.activeElement === document.body) {
    (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  }
});

// Fields are never swapped, so they follow the address when a link changes it.
function followAddress() {
  const address = new URLSearchParams(location.search);
  for (const field of document.querySelectorAll("#workspace :is(input:not([type=hidden]), select)")) {
    field.value = address.get(field.name) ?? "";
  }
}

function reveal(part) {
  const { top } = part.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) part.scrollIntoView();
  if (part.id === "detail") part.focus({ preventScroll: true });
}

// The link is gone from the page by the time its answer is swapped in, so its events no longer reach the document.
document.addEventListener("htmx:beforeRequest", ({ detail: { elt: link, xhr } }) => {
  if (link.tagName !== "A") return;
  xhr.addEventListener("load", () => {
    if (xhr.status !== 200) return;
    followAddress();
    if (link.dataset.reveal) reveal(document.getElementById(link.dataset.reveal));
  });
});
