// Filters the finder of operators and the coverage. The filter stands in the address, to be shared.
(() => {
  "use strict";
  const form = document.querySelector("form.npu-filter");
  const { words, product, dtype, category, state, count } = form.elements;
  const fields = [words, product, dtype, category, state].filter(Boolean);
  const isOfOneProduct = Boolean(product) && form.dataset.view !== "all";
  const rows = [...document.querySelectorAll("[data-states]")].map((row) => ({
    row,
    text: `${row.textContent} ${row.dataset.words ?? ""}`.toLowerCase(),
    states: row.dataset.states.split(" "),
    dtypes: row.dataset.dtypes?.split(" ").map((each) => each.split(",").filter(Boolean)),
    link: row.querySelector("a[data-uri]"),
    href: row.querySelector("a[data-uri]")?.href,
  }));
  const viewOf = (id) => window.sphinxNpuSite?.views.find((view) => view.id === id);
  const inView = (view, uri) => new URL(uri, new URL(view.url, window.sphinxNpuSite.base));

  // With a product chosen, each row leads to that product's page, and shows its dtypes.
  function describe(each, column) {
    const view = !isOfOneProduct && viewOf(product.value);
    const has = view && !view.lacks.includes(each.link.dataset.page);
    each.link.href = has ? inView(view, each.link.dataset.uri) : each.href;
    each.line ??= each.row.cells[0].appendChild(document.createElement("span"));
    each.line.className = "npu-dtypes";
    each.line.textContent = each.dtypes[column]?.join(", ") ?? "";
  }

  function fits({ row, text, states, dtypes }, column) {
    const hasState = (at) => !state.value || states[at] === state.value;
    const hasDtype = (at) => !dtype?.value || dtypes[at].includes(dtype.value);
    return (
      (column ? [column] : [...states.keys()]).some((at) => hasState(at) && hasDtype(at)) &&
      (!category?.value || row.dataset.category === category.value) &&
      words.value.toLowerCase().split(/\s+/).every((word) => text.includes(word))
    );
  }

  function apply() {
    const column = product?.selectedOptions[0]?.dataset.column;
    for (const each of rows) {
      each.row.hidden = !fits(each, column);
      if (each.link) describe(each, column);
    }
    const pages = rows.filter(({ row }) => row.tagName === "TR");
    count.value = `${pages.filter(({ row }) => !row.hidden).length} / ${pages.length}`;
  }

  // A product's own finder knows only that product, so another is looked up in its own site.
  function offerOtherProducts() {
    const others = window.sphinxNpuSite.views.filter(({ id }) => id !== form.dataset.view);
    for (const { id, name, colon } of others) product.add(new Option(id + colon + name, id));
  }

  const given = new URLSearchParams(location.search);
  for (const field of fields) {
    field.value = given.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  // It opens with what the product supports. `state=` asks for the rest too.
  if (product?.value && !given.has("state")) state.value = "yes";
  form.addEventListener("input", ({ target }) => {
    if (target === product && product.value && !state.value) state.value = "yes";
    const chosen = fields.filter((field) => field.value || (field === state && product?.value));
    const query = `?${new URLSearchParams(chosen.map((field) => [field.name, field.value]))}`;
    if (isOfOneProduct && product.value !== form.dataset.view) {
      const own = inView(viewOf(form.dataset.view), ".").href;
      const uri = location.href.split(/[?#]/)[0].slice(own.length);
      location.assign(inView(viewOf(product.value), uri + query));
      product.value = form.dataset.view;
      return;
    }
    apply();
    history.replaceState(null, "", query);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("sphinx-npu-site", isOfOneProduct ? offerOtherProducts : apply);
  form.hidden = false;
  apply();
})();
