// Fetches a page about the pool again and again, and patches in what has changed. A banner says when it is not current.
(() => {
  "use strict";
  const INTERVAL_MS = 10000, TIMEOUT_MS = 8000;
  const alarm = document.getElementById("alarm"), live = document.getElementById("live");
  if (!live) return;
  let updated = new Date(), hasData = !alarm.matches(".no-data"), timer;

  const theReadersOwn = {
    beforeNodeMorphed: (old, fresh) => !(old.matches?.("input, select") && old.name === fresh.name),
    beforeAttributeUpdated: name => name !== "open",
  };

  function announce(text, className) {
    if (alarm.textContent !== text) alarm.textContent = text; // a screen reader speaks at each change
    alarm.className = className;
  }

  function show(page) {
    const fresh = page.getElementById("alarm");
    Idiomorph.morph(live, page.getElementById("live").childNodes, { morphStyle: "innerHTML", callbacks: theReadersOwn });
    announce(fresh.textContent, fresh.className);
    document.title = page.title;
    updated = new Date();
    hasData = !fresh.matches(".no-data");
  }

  function freeze(why) {
    const when = updated.toLocaleString([], { timeZoneName: "short" }); // the browser's zone may not be the exporter's
    announce(`NOT UPDATING. ${why} This page is from ${when}.`, "frozen");
    document.title = "NOT UPDATING";
  }

  async function nextChange() {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (!page.getElementById("live")) return () => freeze(`The server answers with status ${response.status}.`);
      // An exporter without data would only empty the page.
      const noData = page.querySelector("#alarm.no-data");
      return noData && hasData ? () => freeze(noData.textContent) : () => show(page);
    } catch {
      return () => freeze("The exporter does not answer.");
    }
  }

  async function refresh() {
    clearTimeout(timer);
    timer = null;
    const hasSlept = Date.now() - updated > 2 * INTERVAL_MS && !alarm.matches(".frozen");
    try {
      if (hasSlept && !document.hidden) keepingPlace(() => freeze("The browser had paused it."));
      keepingPlace(await nextChange());
    } catch (error) {
      freeze("Reload it.");
      throw error;
    } finally {
      timer = setTimeout(refresh, INTERVAL_MS);
    }
  }

  // A browser holds back the timers of a page that is hidden, or that it keeps for Back.
  document.addEventListener("visibilitychange", () => timer && !document.hidden && refresh());
  timer = setTimeout(refresh, INTERVAL_MS);
})();
