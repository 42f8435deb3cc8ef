// Fetches the page again, and swaps in the new content without moving the reader's place. A banner says if that fails.
"use strict";
const INTERVAL_MS = 10000, TIMEOUT_MS = 8000;
let updated = new Date();

async function refresh() {
  const alarm = document.getElementById("alarm"), live = document.getElementById("live");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("live");
    if (!fresh) throw new Error("not our page");
    const isInUse = !getSelection().isCollapsed || live.contains(document.activeElement) && document.activeElement.matches("input");
    if (!isInUse) {
      for (const old of live.querySelectorAll("details[id]")) {
        const same = page.getElementById(old.id);
        if (same) same.open = old.open;
      }
      const typed = live.querySelector("input[name=q]"), input = fresh.querySelector("input[name=q]");
      if (typed && input) input.value = typed.value;
      const place = scrollY;
      live.replaceWith(fresh);
      scrollTo(scrollX, place);
      updated = new Date();
    } else {
      live.querySelector(".polled")?.replaceChildren(`paused at ${updated.toLocaleTimeString()}, while you select or type`);
    }
    document.title = page.title;
    alarm.hidden = true;
  } catch {
    alarm.textContent = `NOT UPDATING. The exporter does not answer. This page is from ${updated.toLocaleString()}.`;
    alarm.hidden = false;
    document.title = "NOT UPDATING";
  }
  setTimeout(refresh, INTERVAL_MS);
}
setTimeout(refresh, INTERVAL_MS);
