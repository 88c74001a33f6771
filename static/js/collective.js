// The collective screen works without this file. It only keeps the page still under its reader.

function isBeingRead(entries) {
  const selection = getSelection();
  const selecting = !selection.isCollapsed && entries.contains(selection.anchorNode);
  const scrolledInto = entries.getBoundingClientRect().top < 0;
  return entries.querySelector("table") && (selecting || scrolledInto || entries.matches(":hover, :focus-within"));
}

// New entries wait behind a button while the old ones are being read.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.id !== "poll" || detail.xhr.status !== 200) return;
  if (isBeingRead(detail.target)) {
    detail.shouldSwap = false;
    document.getElementById("news").hidden = false;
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
