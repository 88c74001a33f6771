// Streams the replies. Everything else on the page is plain forms, which HTMX sends.
const $ = (id) => document.getElementById(id);
const room = $("room");
const composer = $("composer");
let replying = null;
let sent = "";

function showError(text) {
  $("reply-error").textContent = text;
  $("reply-error").hidden = !text;
}

function setReplying(controller) {
  replying = controller;
  room.classList.toggle("replying", Boolean(controller));
  $("stop").hidden = !controller;
  $("send").hidden = Boolean(controller);
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// Resolves to the stream's last event.
async function showStream(signal) {
  const headers = { "X-CSRFToken": composer.elements.csrfmiddlewaretoken.value };
  let last = {};
  for await (last of eventsOf(await fetch(room.dataset.stream, { method: "POST", headers, signal }))) {
    if (last.speaker) {
      $("live").append($("live-line").content.cloneNode(true));
      $("live").lastElementChild.querySelector("strong").textContent = last.speaker;
    } else if (last.text) {
      $("live").lastElementChild.querySelector(".bubble").append(last.text);
    }
  }
  return last;
}

async function askForReplies() {
  if (replying || !room.dataset.stream) return;
  showError("");
  setReplying(new AbortController());
  const last = await showStream(replying.signal).catch(() => ({}));
  if (!last.done && !replying.signal.aborted) showError(last.error || $("reply-error").dataset.lost);
  if (last.done) $("spoken").textContent = $("live").innerText;
  await htmx.ajax("GET", room.dataset.url, { source: "#log", target: "#log" }).catch(() => {});
  $("live").replaceChildren();
  setReplying(null);
  if (last.done && $("propose") && !$("note-text").value) {
    htmx.ajax("POST", $("propose").action, { source: "#propose", target: "#notes", values: { quietly: "yes" } });
  }
}

if (composer) {
  composer.addEventListener("htmx:beforeRequest", (event) => {
    if (replying) event.preventDefault();
    sent = $("say").value;
  });
  composer.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (!detail.successful) return;
    // What was typed while the line was on its way stays in the box.
    if ($("say").value.startsWith(sent)) $("say").value = $("say").value.slice(sent.length);
    $("say").focus();
    $("scroller").scrollTop = 0;
    askForReplies();
  });
  $("say").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if ($("say").value.trim()) composer.requestSubmit();
  });
  $("stop").addEventListener("click", () => replying?.abort());
  room.addEventListener("submit", (event) => {
    if (event.target.id !== "answer") return;
    event.preventDefault();
    askForReplies();
  });
  // A suggestion that nobody asked for does not overwrite a note that is being typed.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.requestConfig.parameters.quietly && $("note-text")?.value) detail.shouldSwap = false;
  });
}
