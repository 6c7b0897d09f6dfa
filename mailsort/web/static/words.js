// In a message, a click on a word or the selection of a phrase tries it as a keyword.

const LONGEST = 200;  // characters
const SETTLE_MS = 500;  // a finger drags the ends of a selection
const segmenter = new Intl.Segmenter([], { granularity: "word" });
let timer;

function wordAt({ anchorNode, anchorOffset }) {
  const word = segmenter.segment(anchorNode.nodeValue ?? "").containing(anchorOffset);
  return word?.isWordLike ? word.segment : "";
}

function tryOut(mayBeAWord) {
  const selection = getSelection();
  const form = document.querySelector("aside .adding");
  if (!form || !selection.anchorNode?.parentElement?.closest(".words")) return;
  const chosen = selection.isCollapsed ? (mayBeAWord ? wordAt(selection) : "") : selection.toString();
  const words = chosen.replace(/[^\p{L}\p{N}\p{M}]+/gu, " ").trim();
  const isShown = words === form.elements.keyword.value && document.querySelector("#preview *");
  if (!words || words.length > LONGEST || isShown) return;
  form.elements.keyword.value = words;
  form.requestSubmit();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest(".words")) tryOut(true);
});

document.addEventListener("selectionchange", () => {
  clearTimeout(timer);
  timer = setTimeout(tryOut, SETTLE_MS, false);
});
