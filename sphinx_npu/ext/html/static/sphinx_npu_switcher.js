// The product switcher. It uses no fetch and no module, so that it works from file:// too.
(() => {
  "use strict";
  const { dataset: page, src } = document.currentScript;
  const directory = new URL(page.directory, src);

  const make = (tag, className, text) =>
    Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
  const fill = (text, values) => text.replace(/%\((\w+)\)s/g, (_, key) => values[key]);
  // Storage throws where the browser forbids it.
  const attempt = (action) => {
    try {
      return action();
    } catch {
      return null;
    }
  };

  function start(site) {
    const edition = document.documentElement.lang.slice(0, 2);
    const { landing, finder } = site.links?.[edition] ?? site;
    const wordsIn = (language) => site.editions?.[language] ?? site.words;
    const words = wordsIn(edition);
    const views = site.views.map((view) => ({ ...view, ...view.editions?.[edition] }));
    const current = views.find((view) => view.id === page.view);
    const main = document.querySelector("[role=main], main, div.body");
    if (!current || !main) return;
    const key = `sphinx-npu:${new URL(landing ? "." : views[0].url, directory).pathname}`;
    const missing = new URLSearchParams(location.search).get("npu-missing");
    // How the reader came here, if it was by the switcher. It outlasts a reload.
    const left = attempt(() => JSON.parse(sessionStorage.getItem(key)));
    const trip = missing && left?.to === location.href.split("#")[0] ? left : null;

    // Where the reader is, or was before a product that lacks the page.
    function reading() {
      const heading = main.querySelector("h1")?.cloneNode(true);
      heading?.querySelector(".headerlink")?.remove();
      const title = heading?.textContent.trim() || page.page;
      return trip ?? { page: page.page, uri: page.uri, title, ...sphinxNpuPlace.current() };
    }

    const has = (view, place = trip ?? page) => place.uri !== undefined && !view.lacks.includes(place.page);

    function address(view, place) {
      if (view === current) return location.href;
      const url = new URL(has(view, place) ? place.uri : view.home, new URL(view.url, directory));
      if (has(view, place)) {
        url.hash = place.hash ?? "";
        url.search = missing ? "" : location.search;
        if (place.highlight) url.searchParams.set("highlight", place.highlight);
        if (place.marks || place.hash || place.highlight) url.searchParams.set("npu-place", place.marks);
      } else url.searchParams.set("npu-missing", place.title ?? place.page);
      return url.href;
    }

    function link(view, text) {
      const anchor = make("a", "", text);
      anchor.href = address(view, trip ?? page);
      // The place changes as the reader moves, so the address is made anew when it is wanted.
      const update = (place) => (anchor.href = address(view, place));
      for (const event of ["focus", "pointerenter"]) anchor.addEventListener(event, () => update(reading()));
      anchor.addEventListener("click", () => {
        const place = reading();
        const to = update(place).split("#")[0];
        attempt(() => localStorage.setItem(key, view.id));
        attempt(() => sessionStorage.setItem(key, JSON.stringify({ ...place, to })));
      });
      return anchor;
    }

    const badge = ({ id, name }) => (id === "all" || id === name ? [] : [make("span", "npu-id", id)]);

    function menu() {
      const details = make("details", "npu-switcher");
      const summary = details.appendChild(make("summary", "", words.product + (words.colon ?? ": ")));
      summary.append(make("strong", "", current.name), " ", ...badge(current));
      const list = details.appendChild(make("ul", ""));
      for (const view of views) {
        const anchor = list.appendChild(make("li", "")).appendChild(link(view, view.name));
        anchor.dataset.product = view.id;
        anchor.append(" ", ...badge(view));
        if (view === current) anchor.setAttribute("aria-current", "true");
        else if (!has(view)) anchor.append(" ", make("small", "", `(${words.lacks})`));
      }
      if (landing) {
        const item = list.appendChild(make("li", "npu-switcher-landing"));
        item.appendChild(make("a", "", words.landing)).href = new URL(landing, directory);
      }
      details.addEventListener("keydown", (event) => {
        const stops = [summary, ...list.querySelectorAll("a")];
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (!step && event.key !== "Escape") return;
        event.preventDefault();
        event.stopPropagation();
        details.open = Boolean(step);
        const here = stops.indexOf(document.activeElement);
        stops[step ? (here + step + stops.length) % stops.length : 0].focus();
      });
      for (const event of ["click", "focusin"]) {
        document.addEventListener(event, ({ target }) => {
          if (!details.contains(target)) details.open = false;
        });
      }
      return details;
    }

    function notice(text) {
      const values = { product: current.name, page: missing?.slice(0, 200) };
      const box = make("p", "npu-switcher-notice", fill(text, values));
      box.setAttribute("role", "status");
      return box;
    }

    // As with products, a link is followed as it stands, and the last choice is offered.
    function rememberLanguage(anchor) {
      const language = anchor.lang.slice(0, 2);
      anchor.addEventListener("click", () => attempt(() => localStorage.setItem(`${key}:language`, language)));
      if (anchor.hreflang && language === attempt(() => localStorage.getItem(`${key}:language`))) {
        anchor.textContent = fill(wordsIn(language).chosen, { product: anchor.textContent });
      }
    }

    const bar = make("nav", "npu-switcher-bar");
    bar.setAttribute("aria-label", words.product);
    // A link to one product's page is followed as it stands, whatever was chosen before.
    const chosen = views.find((view) => view.id === attempt(() => localStorage.getItem(key)));
    if (chosen && chosen !== current && has(chosen)) {
      bar.appendChild(link(chosen, fill(words.chosen, { product: chosen.name }))).className =
        "npu-switcher-chosen";
    }
    if (finder && !page.page.startsWith("npu-support")) {
      const url = new URL(finder, new URL(current.url, directory));
      bar.appendChild(make("a", "npu-switcher-matrix", words.finder)).href = url;
    }
    bar.append(menu(), ...main.querySelectorAll("nav.npu-language"));
    main.prepend(bar);
    bar.querySelectorAll("nav.npu-language a").forEach(rememberLanguage);
    if (missing) bar.after(notice(words.noPage));
    sphinxNpuPlace.restore(notice(words.noAnchor));
    // The floating menu stands in the margin beside the text.
    const watcher = new ResizeObserver(() => {
      const text = main.querySelector("section") ?? bar;
      bar.style.setProperty("--npu-margin", `${text.getBoundingClientRect().right}px`);
    });
    for (const each of [main, document.body]) watcher.observe(each);
    // Its height is kept, or the page would jump as the menu leaves it.
    new IntersectionObserver((entries) => {
      const isAway = entries.at(-1).intersectionRatio < 0.9 && scrollY > 0;
      bar.style.minHeight = isAway ? `${bar.offsetHeight}px` : "";
      bar.classList.toggle("npu-floating", isAway);
    }, { threshold: 0.9 }).observe(bar);
    dispatchEvent(new Event("sphinx-npu-site"));
  }

  const script = document.createElement("script");
  script.src = directory;
  script.onload = () => start(window.sphinxNpuSite);
  document.head.append(script);
})();
