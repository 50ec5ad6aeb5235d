// Remembers the reader's product and language, and opens them next time. `#products` asks for the list itself.
(() => {
  "use strict";
  const key = `sphinx-npu:${new URL(".", location).pathname}`;
  const [navigation] = performance.getEntriesByType("navigation");
  const wantsList = location.hash || navigation?.type === "back_forward";
  const namesLanguage = /index-\w+(\.html)?$/.test(location.pathname);
  const languageOf = (link) => link.closest("[lang]").lang.slice(0, 2);
  try {
    const links = [...document.querySelectorAll("a.npu-card, nav.npu-language a")];
    for (const link of links) {
      link.addEventListener("click", () => {
        if (link.dataset.product) localStorage.setItem(key, link.dataset.product);
        localStorage.setItem(`${key}:language`, languageOf(link));
      });
    }
    const card = links.find((link) => link.dataset.product === localStorage.getItem(key));
    const other = links.find((link) => link.lang && languageOf(link) === localStorage.getItem(`${key}:language`));
    card?.setAttribute("aria-current", "true");
    const next = other && !namesLanguage ? other.href.split("#")[0] : card?.href;
    if (next && !wantsList) location.replace(next);
  } catch {
    // The browser forbids storage, and the links work without it.
  }
})();
