// Every HTMX action shows that it is running, and says so if it fails.
const failure = document.getElementById("failure");

// A lost connection or a failed poll is over once the server answers again. A refused action is not.
let passing = false;

function showFailure(text, passes) {
  if (passes && !passing && !failure.hidden) return;
  failure.querySelector("span").textContent = text;
  failure.hidden = false;
  passing = passes;
}

const polls = (element) => /\bevery\b/.test(element.getAttribute("hx-trigger") || "");

failure.querySelector("button").addEventListener("click", () => (failure.hidden = true));

const running = new Set();
function markBusy(request, busy) {
  busy ? running.add(request) : running.delete(request);
  document.documentElement.classList.toggle("busy", running.size > 0);
}

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  detail.xhr.addEventListener("load", () => {
    if (passing && detail.xhr.status < 400) failure.hidden = true;
  });
  // Polling is nobody's action, so it shows no progress.
  if (polls(detail.elt)) return;
  failure.hidden = true;
  markBusy(detail.xhr, true);
  detail.xhr.addEventListener("loadend", () => markBusy(detail.xhr, false));
});

document.addEventListener("htmx:responseError", ({ detail: { xhr, elt } }) => {
  const plain = (xhr.getResponseHeader("Content-Type") || "").startsWith("text/plain");
  showFailure(plain && xhr.responseText ? xhr.responseText : `${xhr.status} ${xhr.statusText}`, polls(elt));
});

for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, () => showFailure(failure.dataset.offline, true));
}
