// Helps with what is wider than the page.
(() => {
  "use strict";
  const THEME_BOXES = ".table-wrapper, .wy-table-responsive, .pst-scrollable-table-container";
  const PARAMETER = /参数|名称|选项|属性|字段|成员|param|arg|name|option|field|member/i;

  function wrapped(element, className, tag = "div") {
    const wrapper = Object.assign(document.createElement(tag), { className });
    element.replaceWith(wrapper);
    wrapper.append(element);
    return wrapper;
  }

  // The frame shows on which side there is more, since a phone has no scroll bar.
  function showOverflow(box, content) {
    const frame = wrapped(box, "npu-frame", box.tagName);
    box.classList.add("npu-box");
    let tooNarrow = -1;
    const update = () => {
      const more = box.scrollWidth - box.clientWidth;
      // The styles of a table that scrolls may make it fit, and it would flicker between the two.
      if (more > 1) tooNarrow = frame.clientWidth;
      frame.classList.toggle("npu-scrolls", frame.clientWidth === tooNarrow);
      frame.classList.toggle("npu-more-before", box.scrollLeft > 1);
      frame.classList.toggle("npu-more-after", more - box.scrollLeft > 1);
      if (more > 1) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    };
    box.addEventListener("scroll", update, { passive: true });
    const watcher = new ResizeObserver(update);
    for (const each of [frame, content]) watcher.observe(each);
  }

  // Gives each cell its column's title, with spans counted as the browser counts them.
  function labelCells(table) {
    const titles = [];
    const heights = [];
    for (const row of table.rows) {
      const isHead = row.parentElement === table.tHead;
      let column = 0;
      for (const cell of row.cells) {
        while (heights[column] > 0) column++;
        if (column === 0 && cell.colSpan === 1) cell.classList.add("npu-name");
        if (!isHead && titles[column]) cell.dataset.label = titles[column];
        cell.classList.toggle("npu-blank", !cell.children[1] && /^[\s\-–—/]+$/.test(cell.textContent));
        for (const end = column + cell.colSpan; column < end; column++) {
          heights[column] = cell.rowSpan;
          if (isHead) titles[column] = cell.textContent.trim();
        }
      }
      heights.forEach((height, index) => (heights[index] = height - 1));
    }
    table.classList.toggle("npu-parameters", titles.length > 2 && PARAMETER.test(titles[0]));
  }

  // Not earlier, since some themes put their own boxes around tables.
  addEventListener("load", () => {
    for (const table of document.querySelectorAll("table.npu-table, table.npu-support")) {
      if (table.parentElement.closest("table")) continue;
      labelCells(table);
      const parent = table.parentElement;
      showOverflow(parent.matches(THEME_BOXES) ? parent : wrapped(table, ""), table);
    }
    for (const math of document.querySelectorAll(".math > math")) {
      showOverflow(math.parentElement, math);
    }
  });
})();
