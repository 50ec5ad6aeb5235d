/* Ranks the likeliest pages by their text, which page_text.py writes, and shows the results. */
if (typeof Search !== "undefined") {
  const { NAME, lookUp, piecesIn, titleScore, parse, candidates, comesLast, site, sum } = NpuSearch;
  // This many pages are read before any is shown. The others follow in the order of the index.
  const MOST_READ = 120;
  const root = document.documentElement.dataset.content_root;
  const encoded = (name) => name.split("/").map(encodeURIComponent).join("/");
  const texts = new Map();
  window.sphinxNpuText = (name, text) => texts.set(name, text);

  // By a script, since a browser refuses to fetch from file://.
  const textOf = (name) =>
    new Promise((resolve) => {
      const script = document.createElement("script");
      script.onload = script.onerror = () => resolve(texts.get(name));
      script.src = `${root}_search/${encoded(name)}.js`;
      document.head.append(script);
    });

  const lower = (text) => text.normalize("NFKC").toLowerCase();
  const count = (text, piece) => text.split(piece).length - 1;
  // The first mentions count most.
  const mentions = (text, pieces, half) =>
    sum(pieces.map((piece) => piece.share * (1 - half / (half + count(text, piece.text)))));

  async function read(result, words) {
    const page = await textOf(result.name);
    if (!page) return;
    const sections = page.sections.map(([id, headings, text, code, isSupport, isLacking]) => {
      const plain = lower(`${headings.at(-1) ?? ""} ${text} ${code}`);
      return { id, headings, text, isSupport, isLacking, plain, length: text.length + code.length };
    });
    const whole = lower(result.title) + sections.map(({ plain }) => `\n${plain}`).join("");
    const pieces = piecesIn(whole, words);
    const phrase = words.map((word) => word.text).join("");
    const prose = sections.filter(({ isSupport }) => !isSupport);
    const opening = prose.find(({ text }) => text);
    for (const section of sections) {
      const own = piecesIn(section.plain, words);
      const together = sum(own.map((piece) => piece.share)) ** 2;
      const isExact = words.every((word) => section.plain.includes(word.text));
      const heading = titleScore(section.headings.at(-1) ?? "", words);
      const inHeading = section === opening ? Math.max(heading, result.inTitle) : heading;
      // A section that starts with the words is about them, and a page that does all the more.
      const leads = lower(section.text.slice(0, 60)).replaceAll(" ", "").includes(phrase);
      const lead = leads * (section === opening ? 3 : 1.5);
      const name = inHeading > heading ? result.title : section.headings.at(-1);
      // An API's name stands over that API's own text.
      section.isNamed = inHeading > 0.95 && NAME.test(name);
      const score = 7 * inHeading + 12 * section.isNamed + lead + together + isExact + mentions(section.plain, own, 2);
      section.score = score * (section.isSupport ? 0.05 : 1);
    }
    const [best] = sections.toSorted((a, b) => b.score - a.score);
    const length = sum(prose.map((section) => section.length));
    const body = prose.map(({ plain }) => plain).join("\n");
    const often = mentions(body, pieces, 1 + Math.min(length, 20000) / 2500);
    // A page of links, or of a title alone, only leads to what the reader wants.
    const worth = length < 8 ? 0.25 : 1 - 0.7 * page.links ** 2;
    result.isList = page.links > 0.6 && !result.isTitled;
    const isOld = /废弃|deprecated/i.test(result.title + result.name);
    result.score = (result.score + (best?.score ?? 0) + 3 * often) * worth * (isOld || result.isBackward ? 0.7 : 1);
    result.hasAll = words.every((word) => whole.includes(word.text));
    result.share = sum(pieces.map((piece) => piece.share));
    result.pieces = pieces.map((piece) => piece.text).sort((a, b) => b.length - a.length);
    const outline = lower([result.title, ...sections.flatMap(({ headings }) => headings)].join(" "));
    result.inOutline = sum(piecesIn(outline, words).map((piece) => piece.share));
    // A page that is about the query opens at its top, and is introduced by its own first words.
    const isTop = result.isTitled || (best === opening && result.inTitle >= 0.5);
    result.section = isTop ? null : best;
    result.anchor = result.section?.id;
    result.isLacking ||= result.section?.isLacking;
    result.isNamed ||= result.section?.isNamed;
    result.texts = [result.section?.text ?? "", ...prose.map(({ text }) => text)];
  }

  function snippet({ texts: [own, ...all], pieces }) {
    const opening = () => all.find((text) => NpuSnippet.sentences(text).some(({ isCell }) => !isCell));
    const sentence = NpuSnippet.best(own, pieces) ?? NpuSnippet.best(opening() ?? all.join("\n"), []);
    return sentence && NpuSnippet.shortened(sentence, pieces);
  }

  // Pages with the phrase; failing those, with its words; failing those, with most of them.
  // One whose headings have the words is always kept.
  function closest(results) {
    const level = ({ hasAll, share }) => (hasAll ? 2 : share > 0.999 ? 1 : 0);
    const best = Math.max(...results.map(level));
    const isAbout = ({ inTitle, inOutline }) => inTitle > 0.45 || inOutline > 0.8;
    return results.filter((each) => level(each) === best || isAbout(each));
  }

  function address({ name, anchor, pieces }) {
    const { BUILDER, LINK_SUFFIX } = DOCUMENTATION_OPTIONS;
    const folder = `${encoded(name)}/`.replace(/(^|\/)index\/$/, "$1");
    const path = BUILDER === "dirhtml" ? folder : encoded(name) + LINK_SUFFIX;
    // In the address and not in the browser's storage, so that each tab has it.
    const words = new URLSearchParams({ highlight: pieces.join(" ") });
    return `${root}${path}?${words}${anchor ? `#${encodeURIComponent(anchor)}` : ""}`;
  }

  const make = (tag, className, textContent = "") =>
    Object.assign(document.createElement(tag), { className, textContent });

  function describe(item, result) {
    const link = item.firstChild;
    link.href = address(result);
    while (link.nextSibling) link.nextSibling.remove();
    const place = result.section?.headings.map((heading) => ` › ${heading}`).join("");
    if (place) item.append(make("span", "npu-search-place", place));
    if (result.isLacking && site().words.unsupported) {
      const mark = make("span", "npu-search-lacking", site().words.unsupported);
      mark.lang = document.documentElement.lang;
      item.append(" ", mark);
    }
    const text = result.texts && DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY && snippet(result);
    if (!text) return;
    const context = item.appendChild(make("p", "context", text));
    for (const piece of result.pieces) _highlightText(context, piece, "highlighted");
  }

  function objects(wordSet, words) {
    const found = [...wordSet].flatMap((word) => Search.performObjectSearch(word, wordSet));
    return found.map(([name, title, anchor]) => {
      const [isNamed, isLacking] = [titleScore(title, words) > 0.95, site().unsupported?.includes(name)];
      const [score, pieces] = [isNamed ? 100 : 1, [...wordSet]];
      return { name, title, anchor: anchor.slice(1), score, pieces, isNamed, isLacking, isObject: true };
    });
  }

  // Supported pages first, and among them a forward operator before any backward one.
  function ranked(results) {
    const isRead = (each) => Boolean(each.texts || each.isObject);
    const forward = results.filter((each) => isRead(each) && each.isTitled && !each.isBackward);
    const floors = [false, true].map((isLast) =>
      Math.min(...forward.filter((each) => comesLast(each) === isLast).map(({ score }) => score)),
    );
    const capped = (each) =>
      each.isBackward && !each.isNamed ? Math.min(each.score, floors[+comesLast(each)] - 0.001) : each.score;
    const byScore = (a, b) => (isRead(a) ? capped(b) - capped(a) || b.score - a.score : 0);
    return results.toSorted((a, b) => comesLast(a) - comesLast(b) || isRead(b) - isRead(a) || byScore(a, b));
  }

  // A page that was not read yet is read when it comes into view.
  function show(list, results, words) {
    const unread = new Map();
    const watcher = new IntersectionObserver((entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        read(unread.get(target), words).then(() => describe(target, unread.get(target)));
      }
    });
    for (const result of ranked(results)) {
      const item = list.appendChild(make("li", result.isObject ? "kind-object" : "kind-text"));
      item.append(make("a", "", plainTitle(result.title)));
      if (result.language) item.lang = result.language;
      describe(item, result);
      if (result.isObject || result.texts) continue;
      unread.set(item, result);
      watcher.observe(item);
    }
  }

  function offer(results, words) {
    const fold = make("details", "npu-search-other");
    fold.append(make("summary", "", site().words.more.replace("%s", results.length)), make("ul", "search"));
    fold.addEventListener("toggle", () => show(fold.lastChild, results, words), { once: true });
    return fold;
  }

  Search._parseQuery = (query) => [query, ...parse(query)];

  // Without reading any page, the likeliest last, as Sphinx's own gives them.
  Search._performSearch = (query, wordSet, excluded) =>
    closest(candidates([...wordSet].map(lookUp), excluded).find((pages) => pages.length) ?? [])
      .map(({ name, title, hope }) => [name, title, "", null, hope])
      .reverse();

  Search.query = async (query) => {
    const [wordSet, excluded] = parse(query);
    const words = [...wordSet].map(lookUp);
    const [own, foreign] = candidates(words, excluded);
    for (const each of [...own, ...foreign]) each.pieces = words.map((word) => word.text);
    for (const each of foreign) each.language = site().otherLanguage;
    const first = [own, foreign].flatMap((pages) => pages.slice(0, MOST_READ));
    await Promise.all(first.map((each) => read(each, words)));
    const others = closest([...own, ...foreign]).filter((each) => foreign.includes(each));
    const results = [...closest(own.length ? own : foreign), ...objects(wordSet, words)];
    document.getElementById("search-progress")?.replaceChildren();
    if (others.length) {
      Search.output.before(own.length ? offer(others, words) : make("p", "npu-search-other", site().words.only));
    }
    show(Search.output, results, words);
    _finishSearch(results.length);
  };

  // Sphinx 8 keeps a title as HTML.
  const plainTitle = (title) =>
    typeof _escapeHTML === "undefined"
      ? new DOMParser().parseFromString(title, "text/html").body.textContent
      : title;
}
