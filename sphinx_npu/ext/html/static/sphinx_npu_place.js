// The reader's place on a page: at a search hit, or where it was in another product's page.
// It travels in the address, since a new tab has no storage, nor has another file in Firefox.
window.sphinxNpuPlace = (() => {
  "use strict";
  const HEADINGS = "h1, h2, h3, h4, h5, h6";
  const BLOCKS = `${HEADINGS}, p, li, dt, td, pre, div.math, img`;
  const MOST_MARKS = 12;
  // So much of the window may lie under a theme's header.
  const HEADER = 80;
  const root = document.documentElement;
  const main = document.querySelector("[role=main], main, div.body");
  const url = new URL(location);
  const given = url.searchParams.get("npu-place");
  if (given !== null) {
    url.searchParams.delete("npu-place");
    history.replaceState(history.state, "", url);
  }

  const topOf = (element) => element.getBoundingClientRect().top;
  const boxOf = (element) => element.closest(".npu-scrolls > div");
  const target = () =>
    location.hash ? [...main.querySelectorAll("[id]")].find(({ id }) => isNamed(id)) : null;
  // By the address's own escapes, since decoding throws at a stray "%".
  const isNamed = (id) => [new URL(`#${id}`, location).hash, `#${encodeURIComponent(id)}`].includes(location.hash);

  const onUse = (action) => {
    for (const event of ["wheel", "pointerdown", "keydown"]) addEventListener(event, action, { once: true });
  };
  onUse(() => root.classList.add("npu-in-use"));

  let heldAt = null;
  // Fonts, pictures and the boxes of tables move the text after arrival, so it is put back
  // until the reader takes over. `prepare` runs before each time.
  function hold(element, top, prepare) {
    for (let fold = element; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    const put = () => {
      prepare();
      scrollBy({ top: topOf(element) - top, behavior: "instant" });
      heldAt = scrollY;
    };
    const release = () => {
      watcher.disconnect();
      root.style.overflowAnchor = "";
    };
    const isUnmoved = () => Math.abs(scrollY - Math.min(heldAt, root.scrollHeight - root.clientHeight)) < 2;
    const watcher = new ResizeObserver(() => (isUnmoved() ? put() : release()));
    // Or the browser's own corrections would pass for the reader's scrolling.
    root.style.overflowAnchor = "none";
    onUse(release);
    watcher.observe(main);
    // A table may get its box and keep its height.
    addEventListener("load", () => requestAnimationFrame(() => setTimeout(() => isUnmoved() && put())));
    put();
  }

  // In the paragraph that has most of the words. Code and other products' notes come last.
  function goToHit() {
    if (!location.hash && main.querySelector("h1 .highlighted")) return;
    const weight = (hit) => {
      const hits = (hit.closest(BLOCKS) ?? hit.parentElement).querySelectorAll(".highlighted");
      const words = new Set([...hits].map((each) => each.textContent.toLowerCase()));
      return [...words].join("").length - (hit.closest(".npu-other") ? 100 : hit.closest("pre") ? 0.5 : 0);
    };
    const hits = [...(target() ?? main).querySelectorAll(".highlighted")].map((hit) => [weight(hit), hit]);
    const [, hit] = hits.sort(([a], [b]) => b - a)[0] ?? [];
    const center = { block: "center", inline: "center", behavior: "instant" };
    if (hit) hold(hit, innerHeight / 3, () => hit.scrollIntoView(center));
  }

  const digest = (text) => [...text].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) >>> 0, 0).toString(36);

  // What the page says, without what a product's view or the browser adds to it.
  function wording(element) {
    const copy = element?.cloneNode(true);
    for (const added of copy?.querySelectorAll(".npu-label, .npu-mark, .headerlink") ?? []) added.remove();
    const text = copy?.textContent.trim() || copy?.getAttribute("src") || "";
    // Long code has often a line that differs.
    return (copy?.matches("pre") ? text.split("\n")[0] : text).replace(/\s+/g, "");
  }

  // The paragraphs by names that hold in every product: of their headings, their row and their text.
  function paragraphs() {
    const [found, paths, counts] = [new Map(), new Map(), new Map()];
    for (const section of main.querySelectorAll("section")) {
      const above = paths.get(section.parentElement.closest("section")) ?? "";
      paths.set(section, digest(above + wording(section.querySelector(HEADINGS))));
    }
    for (const block of main.querySelectorAll(`:scope section :is(${BLOCKS})`)) {
      const isAside = block.closest("thead, .npu-switcher-notice, .npu-other:not([open])");
      if (isAside || block.querySelector(BLOCKS)) continue;
      const text = paths.get(block.closest("section")) + wording(block.closest("tr")?.cells[0]) + wording(block);
      counts.set(text, (counts.get(text) ?? 0) + 1);
      found.set(digest(`${text} ${counts.get(text)}`), block);
    }
    return found;
  }

  // The paragraphs in view with their heights, in the window and in their table's box. In case
  // a product has none of them, those before them in the section follow, and the headings above.
  function marks() {
    const [seen, cut, before] = [[], [], []];
    for (const [name, block] of scrollY > 0 ? paragraphs() : []) {
      const { top, bottom, height } = block.getBoundingClientRect();
      const box = boxOf(block)?.getBoundingClientRect() ?? { top: 0, bottom: innerHeight };
      if (!height || block.closest("details:not([open])") || top >= Math.min(box.bottom, innerHeight)) continue;
      const edge = Math.max(box.top, block.matches(HEADINGS) ? 0 : HEADER);
      const mark = [name, Math.round(top), Math.round(top - box.top)].join("_");
      (top >= edge ? seen : bottom > edge ? cut : before).push({ block, name, mark });
    }
    const section = (cut[0] ?? seen[0] ?? before.at(-1))?.block.closest("section");
    const near = before.filter(({ block }) => block.closest("section") === section);
    const headings = before.filter(({ block }) => block.matches(HEADINGS));
    // A window may show a hundred cells, and an address has its limits.
    const step = Math.ceil(seen.length / MOST_MARKS);
    const some = [...seen.filter((_, at) => at < 4 || at % step === 0), ...cut.slice(0, 1)];
    const earlier = [near, headings].flatMap((each) => each.slice(-MOST_MARKS).reverse());
    return [...some.map(({ mark }) => mark), ...earlier.map(({ name }) => name)].join(".");
  }

  // The id of the section that the address names if its heading is in view, or else of that in view.
  function sectionInView() {
    const named = target();
    const start = named?.matches("section") ? named.querySelector(HEADINGS) : named;
    const { top, bottom } = start?.getBoundingClientRect() ?? {};
    if (bottom >= 0 && top < innerHeight) return named.id;
    const isPassed = (section) => scrollY > 0 && section.offsetHeight && topOf(section) < innerHeight / 4;
    return [...main.querySelectorAll(":scope section section[id]")].findLast(isPassed)?.id ?? "";
  }

  // Until the reader moves, it is the place that was asked for, so that a switch back returns there.
  function current() {
    const hasStayed = given && Math.abs(scrollY - (heldAt ?? 0)) < 2 && location.hash === url.hash;
    const hits = [...main.querySelectorAll(":scope section .highlighted")];
    const highlight = [...new Set(hits.map((hit) => hit.textContent.toLowerCase()))].join(" ");
    return { highlight, hash: hasStayed ? url.hash : sectionInView(), marks: hasStayed ? given : marks() };
  }

  // Shows the notice if the page lacks what the reader had in view.
  function restore(notice) {
    if (given === null) return;
    const own = given ? paragraphs() : new Map();
    const [name, top, inBox] = given.split(".").map((mark) => mark.split("_")).find(([name]) => own.has(name)) ?? [];
    const [block, height] = [own.get(name), Number(top ?? innerHeight / 4)];
    if ((given && !top) || (location.hash && !target())) {
      if (block) block[height > innerHeight / 4 ? "before" : "after"](notice);
      else main.firstElementChild.after(notice);
    }
    if (!block) return;
    hold(block, height, () => {
      const box = boxOf(block);
      if (box) box.scrollTop += topOf(block) - topOf(box) - (inBox ?? HEADER);
      // A page with less text below could not scroll that far.
      const lacking = scrollY + topOf(block) - height + root.clientHeight - root.scrollHeight;
      if (top && lacking > 1) main.style.marginBottom = `${(parseFloat(main.style.marginBottom) || 0) + lacking}px`;
    });
  }

  addEventListener("DOMContentLoaded", () => {
    if (!main || !url.searchParams.has("highlight")) return;
    // Sphinx takes a page with the search's scripts for the search page, and PyData has them on all.
    if (new URLSearchParams(location.search).has("highlight")) SphinxHighlight.highlightSearchWords();
    // It marks the words after 10 ms.
    if (given === null) setTimeout(goToHit, 20);
  });
  return { current, restore };
})();
