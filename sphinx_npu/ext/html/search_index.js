/* The query side of search.py: which pages may hold the words. Sphinx's own search drops numbers,
   and needs spaces between words. */
var Stemmer = function () {
  this.stemWord = (word) => word;
};

var NpuSearch = (() => {
  const WIDE = "\\u3040-\\u30ff\\u3400-\\u9fff\\uac00-\\ud7af\\uf900-\\ufaff";
  const RUN = new RegExp(`[${WIDE}]+|(?:(?![${WIDE}])[\\p{L}\\p{N}_])+`, "gu");
  const IS_WIDE = new RegExp(`^[${WIDE}]`, "u");
  // They make a question of the words, and no page needs to have them.
  const ASKING = /怎么样?|怎样|如何|为什么|什么是?|是什么|哪些|请问|[吗呢]$|^how (?:do i|to) |^what is /g;
  // A title that is just an API's name.
  const NAME = /^\w+[A-Z_][\w&/]*$/;
  const runs = (text) => text.normalize("NFKC").toLowerCase().match(RUN) || [];
  const stem = (word) => word.replace(/(?<=[a-z]{3})(ing|ed|es|s)$/, "");

  function pagesWith(term, asPart) {
    const pages = new Set();
    for (const terms of [Search._index.terms, Search._index.titleterms]) {
      const keys = asPart ? Object.keys(terms).filter((key) => key.includes(term)) : [term];
      for (const key of keys.filter((key) => Object.hasOwn(terms, key))) {
        for (const page of [terms[key]].flat()) pages.add(page);
      }
    }
    return pages;
  }

  // A word of the query, with the pages that have each pair of its characters, or else all of it.
  function lookUp(run) {
    const isPairs = IS_WIDE.test(run) && run.length > 1;
    const text = isPairs || pagesWith(run, true).size ? run : stem(run);
    const terms = isPairs ? [...run.slice(1)].map((_, at) => run.slice(at, at + 2)) : [text];
    const pages = terms.map((term) => pagesWith(term, !isPairs));
    const rarity = pages.map(({ size }) => Math.log(1 + Search._index.titles.length / (size + 1)));
    // A pair that spans two words is rare by chance, so a character counts as its commoner pair.
    const weights = isPairs
      ? [...run].map((_, at) => Math.min(rarity[at - 1] ?? Infinity, rarity[at] ?? Infinity))
      : [2 * rarity[0]];
    return { text, isPairs, pages, weights };
  }

  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const total = (words) => sum(words.flatMap((word) => word.weights));

  // The longest parts of the words that a text in lower case has, each with its share of the query.
  function piecesIn(text, words) {
    const pieces = [];
    for (const word of words) {
      const add = (start, end) =>
        pieces.push({
          text: word.text.slice(start, end),
          share: sum(word.weights.slice(start, end)) / total(words),
        });
      if (!word.isPairs && text.includes(word.text)) add(0, word.text.length);
      for (let start = 0, covered = 0; word.isPairs && start < word.text.length - 1; start++) {
        let end = start + 1;
        while (end < word.text.length && text.includes(word.text.slice(start, end + 1))) end++;
        if (end - start < 2 || end <= covered) continue;
        add(start, end);
        pieces.at(-1).share = sum(word.weights.slice(Math.max(start, covered), end)) / total(words);
        covered = end;
      }
    }
    return pieces;
  }

  // 1 for a title that is the query. "Elu&InplaceElu" is the page of both.
  function titleScore(title, words) {
    const parts = runs(title.replace(/^[\d.\-\s]+(?=\D)/, ""));
    const text = parts.join(" ");
    const pieces = piecesIn(text, words);
    const share = sum(pieces.map((piece) => piece.share));
    const length = sum(pieces.map((piece) => piece.text.length));
    const areWhole = words.every((word) => word.isPairs || parts.includes(word.text));
    const fills = Math.min(1, length / (parts.join("").length || 1));
    const isOneOfNames = words.length === 1 && title.toLowerCase().split(/[&/]/).includes(words[0].text);
    return isOneOfNames ? 1 : share ** 2 * (areWhole ? 0.55 : 0.3) * (1 + 0.8 * fills);
  }

  // The share of the query that the page's pairs cover, and whether it has every one of them.
  function coverage(page, words) {
    const covered = words.flatMap(({ isPairs, pages, weights }) =>
      weights.filter((_, at) => pages[at]?.has(page) || (isPairs && pages[at - 1]?.has(page))),
    );
    const hasAll = words.every((word) => word.pages.every((pages) => pages.has(page)));
    // A name or a number that the reader has typed is never optional.
    const hasNames = words.every((word) => word.isPairs || word.pages[0].has(page));
    return { share: hasNames ? sum(covered) / total(words) : 0, hasAll };
  }

  function parse(query) {
    const pieces = query.split(/\s+/);
    const isExcluded = (piece) => /^-[^-]/.test(piece) && pieces.length > 1;
    const wanted = pieces.filter((piece) => !isExcluded(piece)).join(" ").toLowerCase();
    const asked = runs(wanted.replace(ASKING, " "));
    const words = new Set(asked.length ? asked : runs(wanted));
    return [words, new Set(pieces.filter(isExcluded).flatMap(runs))];
  }

  // Of a name such as "ResizeBackward" or "resize_grad", unless the reader asks for one.
  const isBackward = (title, words) =>
    /\w(Backward|Grad|_backward|_grad)(?![a-z])/.test(title) &&
    !words.some(({ text }) => /backward|grad|反向|梯度/.test(text));

  // A page that the reader asks for by its name is the answer, also if that is "not supported".
  // A list of links is no better than the unsupported page to which it leads.
  const comesLast = ({ isLacking, isNamed, isList }) => Boolean((isLacking && !isNamed) || isList);

  // What search.py says. A theme that searches from any page has none of it.
  const site = () => window.sphinxNpuSearch ?? { words: {} };

  // The likeliest first: the pages of this language, and those of the other that add to them.
  function candidates(words, excluded) {
    const { docnames, titles, alltitles } = Search._index;
    const unwanted = [...excluded].map(lookUp);
    const headings = new Map();
    for (const [title, places] of Object.entries(alltitles)) {
      const score = titleScore(title, words);
      for (const [page] of score ? places : []) {
        headings.set(page, Math.max(score, headings.get(page) ?? 0));
      }
    }
    const pages = new Set(words.flatMap((word) => word.pages.flatMap((each) => [...each])));
    const found = [...pages]
      .map((page) => ({ page, name: docnames[page], title: titles[page], ...coverage(page, words) }))
      .filter(({ page, share }) => share > 0.6 && !unwanted.some((w) => coverage(page, [w]).hasAll));
    const unsupported = new Set(site().unsupported);
    for (const each of found) {
      const file = titleScore(each.name.split("/").pop(), words);
      each.inTitle = titleScore(each.title, words);
      each.isNamed = each.inTitle > 0.95 && NAME.test(each.title);
      each.isTitled = words.every((word) => runs(each.title).join(" ").includes(word.text));
      each.isLacking = unsupported.has(each.name);
      each.isBackward = isBackward(each.title, words);
      each.score = 10 * each.inTitle + file - each.name.split("/").length / 20;
      each.hope = each.score + 6 * (headings.get(each.page) ?? 0) + 3 * each.hasAll + 3 * each.share;
    }
    found.sort((a, b) => comesLast(a) - comesLast(b) || b.hope - a.hope || a.name.localeCompare(b.name));
    const twins = new Map(site().foreign);
    const own = found.filter(({ name }) => !twins.has(name));
    const names = new Set(own.map(({ name }) => name));
    return [own, found.filter(({ name }) => twins.has(name) && !names.has(twins.get(name)))];
  }

  return { NAME, lookUp, piecesIn, titleScore, parse, candidates, comesLast, site, sum };
})();
