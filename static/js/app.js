// Every HTMX action shows that it is running, and says so if it fails.
const failure = document.getElementById("failure");

function showFailure(text) {
  failure.querySelector("span").textContent = text;
  failure.hidden = false;
}

failure.querySelector("button").addEventListener("click", () => (failure.hidden = true));

const running = new Set();
function markBusy(request, busy) {
  busy ? running.add(request) : running.delete(request);
  document.documentElement.classList.toggle("busy", running.size > 0);
}

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  // Polling is nobody's action, so it shows no progress.
  if (/\bevery\b/.test(detail.elt.getAttribute("hx-trigger") || "")) return;
  failure.hidden = true;
  markBusy(detail.xhr, true);
  detail.xhr.addEventListener("loadend", () => markBusy(detail.xhr, false));
});

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const plain = (xhr.getResponseHeader("Content-Type") || "").startsWith("text/plain");
  showFailure(plain && xhr.responseText ? xhr.responseText : `${xhr.status} ${xhr.statusText}`);
});

for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, () => showFailure(failure.dataset.offline));
}
