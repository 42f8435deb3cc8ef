// The reader's place: scroll position, open sections, selection and focus. It outlasts a change of the page, and Back.
const keepingPlace = (() => {
  "use strict";
  const FIGURE = /\b\d+(?:[,.:]\d+)*(?:[dhms](?: \d+[hms])?)?\b/g; // these change from poll to poll
  const TOKEN = new RegExp(`${FIGURE.source}|[^]`, "g");
  const BLOCKS = "h1, h2, h3, p, li, tr, dt, pre, svg";
  const main = document.querySelector("main");
  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

  // An element is known by its words, and not by its position, since others come and go around it.
  function wordsOf(element) {
    const text = element.getAttribute("name") ?? element.textContent.trim().slice(0, 200);
    return element.matches("summary") ? "" : text.replace(FIGURE, "#").slice(0, 60);
  }

  function alike({ within, tag, words }) {
    const scope = within ? document.getElementById(within) : document.body;
    const candidates = scope ? [scope, ...scope.querySelectorAll(tag)] : [];
    return candidates.filter(element => element.localName === tag && wordsOf(element) === words);
  }

  function describe(element) {
    if (element.id) return { id: element.id };
    const kind = { within: element.closest("[id]")?.id, tag: element.localName, words: wordsOf(element) };
    return { ...kind, index: alike(kind).indexOf(element) };
  }

  const find = known => (known.id ? document.getElementById(known.id) : alike(known)[known.index]);

  // A point in a text counts each figure as one character, so that it stays put when "59s" becomes "1m 9s".
  function describePoint(text, offset) {
    const parent = text.parentElement, tokens = text.data.slice(0, offset).match(TOKEN)?.length ?? 0;
    return { parent: describe(parent), child: [...parent.childNodes].indexOf(text), tokens };
  }

  function findPoint({ parent, child, tokens }) {
    const text = find(parent)?.childNodes[child];
    return text instanceof Text && [text, (text.data.match(TOKEN) ?? []).slice(0, tokens).join("").length];
  }

  function selected() {
    if (getSelection().isCollapsed) return null;
    const range = getSelection().getRangeAt(0), texts = [];
    const start = text => (text === range.startContainer ? range.startOffset : 0);
    const end = text => (text === range.endContainer ? range.endOffset : text.length);
    for (const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
      const text = walker.currentNode;
      if (range.intersectsNode(text) && text.data.slice(start(text), end(text)).trim()) texts.push(text);
    }
    if (!texts.length) return null;
    const first = texts[0], last = texts.at(-1);
    return { text: String(range), ends: [describePoint(first, start(first)), describePoint(last, end(last))] };
  }

  function inView() {
    const blocks = [];
    for (const block of scrollY ? main.querySelectorAll(BLOCKS) : []) {
      const { top, height } = block.getBoundingClientRect();
      const isShown = height && !block.closest("#alarm, details:not([open]) > :not(summary)");
      if (isShown && top >= 0 && top < innerHeight) blocks.push({ known: describe(block), top });
      if (blocks.length === 7) break;
    }
    return blocks;
  }

  function placeNow() {
    const sections = [...main.querySelectorAll("details")], focused = document.activeElement;
    return {
      open: Object.fromEntries(sections.map(section => [JSON.stringify(describe(section)), section.open])),
      focus: focused && focused !== document.body ? describe(focused) : null,
      selection: selected(),
      scroll: scrollY,
      blocks: inView(),
    };
  }

  function goTo({ open, focus, selection, scroll, blocks }) {
    for (const [known, isOpen] of Object.entries(open)) find(JSON.parse(known))?.toggleAttribute("open", isOpen);
    if (focus) find(focus)?.focus({ preventScroll: true });
    if (selection && selection.text !== selected()?.text) {
      const [start, end] = selection.ends.map(findPoint);
      if (start && end) getSelection().setBaseAndExtent(...start, ...end);
      else getSelection().removeAllRanges(); // else other words would be copied than those that were chosen
    }
    // The median, so that one row that moves away does not take the reader along.
    const shifts = blocks.map(({ known, top }) => find(known)?.getBoundingClientRect().top - top).filter(Number.isFinite);
    const shift = shifts.sort((one, other) => one - other)[shifts.length >> 1] ?? scroll - scrollY;
    if (Math.abs(shift) >= 1) scrollBy(0, shift);
  }

  // For a while the page may lack what was being read, as after a restart. So the place that the reader `chose` is
  // kept for as long as the page stays as it was `left` here.
  let chose = null, left = null;

  function chosenPlace() {
    const place = placeNow();
    if (!same(place, left)) chose = { ...place, open: { ...chose?.open, ...place.open } };
    return chose;
  }

  function returnTo(place) {
    goTo((chose = place));
    left = placeNow();
  }

  function withStorage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null; // it is switched off, or full
    }
  }

  addEventListener("pagehide", () => withStorage(storage => storage.setItem(location.href, JSON.stringify(chosenPlace()))));
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const saved = isReturn && withStorage(storage => JSON.parse(storage.getItem(location.href)));
  if (saved) {
    // The browser would go to the old pixel, where other words may be by now. It may try until the page has loaded.
    history.scrollRestoration = "manual";
    const settle = () => {
      returnTo(saved);
      history.scrollRestoration = "auto";
    };
    returnTo(saved);
    addEventListener("load", () => requestAnimationFrame(() => setTimeout(settle)));
  }

  return change => {
    const place = chosenPlace();
    change();
    returnTo(place);
  };
})();
