// Browsers offer the clipboard only on HTTPS and localhost. Elsewhere the buttons stay hidden.
htmx.onLoad((part) => {
  for (const button of navigator.clipboard ? part.querySelectorAll("[data-copy][hidden]") : []) {
    const label = button.textContent;
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
      button.textContent = button.dataset.copied;
      setTimeout(() => (button.textContent = label), 2000);
    });
  }
});
