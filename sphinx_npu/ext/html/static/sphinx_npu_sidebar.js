// Keeps the current page in the sidebar's view, and opens branches without leaving the page.
(() => {
  "use strict";
  const folder = new URL("../_sidebar/", document.currentScript.src);

  // By a script, since a page that is opened from disk may not fetch.
  function load(branch) {
    const script = document.createElement("script");
    script.src = new URL(`${branch}.js`, folder);
    return new Promise((resolve, reject) => {
      script.onload = () => resolve(script.items);
      script.onerror = reject;
      document.head.append(script);
    }).finally(() => script.remove());
  }

  // The entries that an item stands for. Without them, its link leads to a page that shows some.
  async function entriesOf(item) {
    const { branch, start, end } = item.dataset;
    const template = document.createElement("template");
    item.setAttribute("aria-busy", "true");
    try {
      template.innerHTML = (await load(branch)).slice(start, end).join("");
    } catch {
      location.assign(item.querySelector("a").href);
    }
    item.removeAttribute("aria-busy");
    for (const link of template.content.querySelectorAll("a[href]")) {
      link.href = new URL(link.getAttribute("href"), folder);
    }
    addControls(template.content);
    return [...template.content.children];
  }

  function addArrow(item) {
    const list = item.querySelector(":scope > ul") ?? document.createElement("ul");
    const arrow = Object.assign(document.createElement("button"), { type: "button" });
    const show = (isOpen) => arrow.setAttribute("aria-expanded", isOpen);
    arrow.className = "npu-arrow";
    arrow.setAttribute("aria-label", item.querySelector("a").textContent);
    show(list.isConnected && getComputedStyle(list).display !== "none");
    arrow.addEventListener("click", async () => {
      if (item.hasAttribute("aria-busy")) return;
      if (!list.children.length) list.append(...(await entriesOf(item)));
      show(arrow.getAttribute("aria-expanded") === "false");
    });
    item.append(arrow, list);
  }

  function expandOnClick(item) {
    item.querySelector("a").addEventListener("click", async (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      event.stopPropagation(); // Read the Docs' theme would close the menu on a phone.
      const entries = item.hasAttribute("aria-busy") ? [] : await entriesOf(item);
      if (!entries.length) return;
      item.replaceWith(...entries);
      entries[0].querySelector("a").focus();
    });
  }

  function addControls(root) {
    root.querySelectorAll("li.npu-branch").forEach(addArrow);
    root.querySelectorAll("li.npu-more[data-branch]").forEach(expandOnClick);
  }

  // Not by scrollIntoView, which would move the page as well.
  function reveal(link) {
    for (let box = link.parentElement; box !== document.body; box = box.parentElement) {
      const scrolls = /auto|scroll/.test(getComputedStyle(box).overflowY);
      if (!scrolls || box.scrollHeight <= box.clientHeight) continue;
      const [own, around] = [link, box].map((each) => each.getBoundingClientRect());
      const [top, bottom] = [Math.max(around.top, 0), Math.min(around.bottom, innerHeight)];
      if (own.top < top || own.bottom + own.height > bottom) {
        box.scrollBy({ top: own.top - (top + bottom) / 2, behavior: "instant" });
      }
      return;
    }
  }

  addControls(document);
  // After the themes' scripts, one of which restores the last page's position.
  addEventListener("DOMContentLoaded", () => {
    for (const link of document.querySelectorAll("li[class*=toctree-l] > a.current")) {
      reveal(link);
      // On a phone, it may have no size until the menu is opened.
      new ResizeObserver(() => reveal(link)).observe(link);
    }
  });
})();
