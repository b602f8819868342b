// Keeps parts of a page fresh, and ticks many boxes at once. All else works without script.

async function refresh(part) {
  const stamp = () => part.querySelector("[data-stamp]")?.dataset.stamp;
  try {
    const reply = document.hidden ? null : await fetch(part.dataset.refresh, { redirect: "error" });
    const fresh = reply?.ok ? await reply.text() : part.shown;
    if (fresh !== part.shown && !part.contains(document.activeElement)) {
      const before = stamp();
      part.innerHTML = part.shown = fresh;
      const unattended = document.activeElement === document.body;
      if ("reloads" in part.dataset && stamp() !== before && unattended) location.reload();
      if ("once" in part.dataset && !part.querySelector("[data-waiting]")) return;
    }
  } catch {
    // The server is away, or the session has ended; the next try may tell.
  }
  setTimeout(refresh, 1500, part);
}

for (const part of document.querySelectorAll("[data-refresh]")) setTimeout(refresh, 700, part);

for (const all of document.querySelectorAll("[data-all]")) {
  all.addEventListener("change", () => {
    for (const box of all.form.querySelectorAll(`[name=${all.dataset.all}]`)) box.checked = all.checked;
  });
}
