// Sphinx's own weights, and the equation whose number was asked for above all else.
var Scorer = {
  objNameMatch: 11, objPartialMatch: 6, objPrio: {0: 15, 1: 5, 2: -5}, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,
  score: ([, title, anchor, , score]) => {
    const query = new URLSearchParams(location.search).get("q") ?? document.querySelector("input[name=q]").value;
    const number = query.match(/\bA?\d+\b/i)?.[0].toUpperCase();
    return score + 100 * (anchor.startsWith("#step-") && title.startsWith(`(${number})`));
  },
};
