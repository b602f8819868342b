// Keeps a page fresh, says when it cannot, and ticks many boxes at once. All else works without script.

const PAUSE = 2000;
const PATIENCE = 8000;
const ask = (address, more) => fetch(address, { redirect: "manual", headers: { "Labelsift-Refresh": "1" }, ...more });

// Names a control across two renderings of a page, wherever its row has moved.
const identity = (one) =>
  [one.tagName, one.name, one.matches("select") || one.value, one.ariaLabel, one.href, one.form?.action].join();

// Replaces a part's content, and keeps the focus, ticks, choices and scrolling that the admin has set.
function replace(part, html) {
  if (html === part.shown) return;
  const controls = () => [...part.querySelectorAll("a, button, input:not([type=hidden]), select, [tabindex]")];
  const before = new Map(controls().map((one) => [identity(one), [one, one.scrollTop]]));
  const focused = document.activeElement;
  part.innerHTML = part.shown = html;
  for (const one of controls()) {
    const [old, scrolled] = before.get(identity(one)) ?? [];
    if (!old) continue;
    if (one.matches("select")) one.value = old.value;
    if (one.matches("input")) one.checked = old.checked;
    if (scrolled) one.scrollTop = scrolled;
    if (old === focused) one.focus({ preventScroll: true });
  }
}

// `why` is "away", "signed-out" or "gone", or empty if the page is fresh.
function markStale(why, since) {
  const banner = document.getElementById("stale");
  banner.hidden = !why;
  if (!why) return;
  for (const words of banner.querySelectorAll("[data-why]")) words.hidden = words.dataset.why !== why;
  banner.querySelector("time").textContent = since.toLocaleTimeString();
  for (const badge of document.querySelectorAll("[data-state]")) {
    badge.className = "badge";
    badge.textContent = "unknown";
    badge.closest("[data-live]").shown = null;
  }
}

// Fetches the page again, and takes from it the parts marked `data-live`.
async function refresh(since) {
  if (!document.hidden) {
    try {
      const reply = await ask(location.href, { signal: AbortSignal.timeout(PATIENCE) });
      if (reply.ok) {
        const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
        for (const part of live) replace(part, fresh.getElementById(part.id).innerHTML);
        since = new Date();
      }
      const why = reply.type === "opaqueredirect" ? "signed-out" : reply.status === 404 ? "gone" : "away";
      markStale(reply.ok ? "" : why, since);
    } catch {
      markStale("away", since);
    }
  }
  setTimeout(refresh, PAUSE, since);
}

// Fills a part that takes long to make, and asks again for as long as it is marked `data-waiting`.
async function load(part) {
  try {
    const reply = await ask(part.dataset.load);
    if (reply.ok) replace(part, await reply.text());
  } catch {
    // The next refresh says that the server is away.
  }
  if (part.querySelector("[data-waiting]")) setTimeout(load, PAUSE, part);
}

const live = document.querySelectorAll("[data-live]");
for (const part of live) part.shown = part.innerHTML;
if (live.length) setTimeout(refresh, PAUSE, new Date());
document.querySelectorAll("[data-load]").forEach(load);

// A preview that cannot be made leaves a gap, in place of the browser's broken picture.
function markMissing(picture) {
  picture.replaceWith(Object.assign(document.createElement("span"), { className: "gap", textContent: "no preview" }));
}
document.querySelectorAll(".task img").forEach((one) => one.complete && one.currentSrc && !one.naturalWidth && markMissing(one));
document.addEventListener("error", ({ target }) => target.matches?.(".task img") && markMissing(target), true);

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.all) return;
  for (const box of target.form.querySelectorAll(`[name=${target.dataset.all}]`)) box.checked = target.checked;
});
