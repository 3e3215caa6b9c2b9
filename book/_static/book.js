// What the theme leaves to do: folded formulas, links into folds, search results, and the drawers on a phone.

const LEAST_SCALE = 0.62; // of a formula that shrinks to fit; beyond that it scrolls

function keepLegible(root) {
  for (const drawn of root.querySelectorAll("div.math mjx-container > svg"))
    drawn.style.minWidth = `${LEAST_SCALE * parseFloat(drawn.getAttribute("width"))}ex`;
}

async function typeset(box) {
  if (!box.open || !window.MathJax?.startup) return;
  await MathJax.startup.promise;
  MathJax.typeset([...box.children].filter((part) => !part.matches("details")));
  keepLegible(box);
}
document.addEventListener("toggle", (event) => typeset(event.target), true);

// Typesetting moves everything below it, so the jump is made again afterwards.
async function land() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1))) ??
    document.querySelector("article .highlighted");
  const evidence = location.hash.startsWith("#eq-") && target?.closest("section")?.querySelector("details");
  if (evidence) evidence.open = true;
  for (let box = target; (box = box?.parentElement?.closest("details")); ) box.open = true;
  if (window.MathJax?.startup) await MathJax.startup.promise;
  target?.scrollIntoView({ block: "start", behavior: "instant" });
}
window.addEventListener("hashchange", land);
window.addEventListener("load", async () => {
  if (window.MathJax?.startup) await MathJax.startup.promise;
  keepLegible(document);
  await Promise.all([...document.querySelectorAll("details[open]")].map(typeset));
  setTimeout(land, 50); // Sphinx marks the words that were searched for after 10 ms
});

document.addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

document.addEventListener("DOMContentLoaded", () => {
  // A page on disk may not read the others.
  if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
  if (typeof Search === "undefined") return;
  const htmlToText = Search.htmlToText;
  Search.htmlToText = (html, anchor) =>
    htmlToText(html.replace(/<(span|div) class="math[^>]*>.*?<\/\1>/gs, "[formula]"), anchor);
});
