/* The sentence that stands under a search result. page_text.py gives the form of the text. */
var NpuSnippet = (() => {
  const BETWEEN_SENTENCES = /(?<=[。！？])(?![”）)])\s*|(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.)\s+(?=[^a-z])/;
  const TEX = /\\[a-zA-Z]{2,}|[_^]\{|\$\$/;
  const IS_CLOSED = /[。！？.!?][”")）]?$/;

  // A label, a value or a list of names has few words of prose. Two Chinese characters count as one.
  function isSentence(text, isCell) {
    const count = (pattern) => text.match(pattern)?.length ?? 0;
    const words = count(/[\u3400-\u9fff]/g) / 2 + count(/(?<!\S)[A-Za-z][a-z]*(?=[\s,.:;!?]|$)/g);
    return !TEX.test(text) && words >= (IS_CLOSED.test(text) ? 2 : isCell ? 8 : 5);
  }

  // Each with its line, which is its paragraph or its table's row.
  const sentences = (text) =>
    text.split("\n").flatMap((line) => {
      const isCell = line.startsWith("\t");
      const parts = line.split("\t").flatMap((paragraph) => paragraph.split(BETWEEN_SENTENCES));
      return parts.filter((part) => isSentence(part, isCell)).map((text) => ({ text, line, isCell }));
    });

  // The sentence with most of the pieces, or else one that stands beside them, or else the first.
  function best(text, pieces) {
    const has = (text) => pieces.filter((piece) => text.toLowerCase().includes(piece)).join("").length;
    const score = ({ text, line, isCell }) => 4 * has(text) + 2 * has(line) + IS_CLOSED.test(text) / 2 - isCell;
    return sentences(text).sort((a, b) => score(b) - score(a))[0]?.text;
  }

  // One that is too long is cut between its clauses, around the first piece.
  function shortened(sentence, pieces) {
    const most = /[\u3400-\u9fff]/.test(sentence) ? 160 : 300;
    if (sentence.length <= most) return sentence;
    const hit = pieces.map((piece) => sentence.toLowerCase().indexOf(piece)).find((at) => at >= 0) ?? 0;
    const breaks = [...sentence.matchAll(/[，；、：]|[,;:] /g)].map((mark) => mark.index + mark[0].length);
    const start = hit < most - 40 ? 0 : (breaks.find((at) => at > hit - 60 && at <= hit) ?? hit - 40);
    const limit = start + most;
    const end = limit >= sentence.length ? limit : (breaks.findLast((at) => at > hit + 20 && at <= limit) ?? limit);
    return `${start ? "…" : ""}${sentence.slice(start, end)}${end < sentence.length ? "…" : ""}`;
  }

  return { sentences, best, shortened };
})();
