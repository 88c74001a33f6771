// A step that opens in place takes the focus, and gives it back when it closes.
{
  const openers = new WeakMap();

  const close = (slot) => {
    slot.replaceChildren();
    openers.get(slot)?.focus();
  };

  document.addEventListener("htmx:afterSettle", ({ detail: { target, requestConfig } }) => {
    if (!target?.matches(".slot")) return;
    if (requestConfig.verb === "get") openers.set(target, requestConfig.elt);
    // Never the button that deletes: a repeated Enter would confirm it unread.
    const field = target.querySelector("[aria-invalid]") || target.querySelector("input:not([type=hidden]), textarea");
    (field || target.querySelector("[data-closes-panel]"))?.focus();
  });

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-closes-panel]")) return;
    event.preventDefault();
    close(event.target.closest(".slot"));
  });

  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && target.closest(".slot")) close(target.closest(".slot"));
  });
}
