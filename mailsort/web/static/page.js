// Sends forms without leaving the screen, and shows times in the browser's own zone.
// All markup comes from the server, which has escaped what is in it.

import "./filing.js";
import "./words.js";
import { arrange, sift, submit } from "./live.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || form.matches(".whole")) return;
  event.preventDefault();
  submit(form, new FormData(form, event.submitter));
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".at-once")) target.form.requestSubmit();
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(".sift")) sift(document.querySelector(".sifted").children, target.value);
});

document.addEventListener("click", (event) => {
  const place = event.target.closest(".cancel")?.closest("dialog, #preview");
  if (event.target.matches("dialog") && !isInside(event)) event.target.close("");
  if (!place) return;
  event.preventDefault();
  if (place.id === "preview") place.replaceChildren();
  else place.close();
});

function isInside({ target, clientX, clientY }) {
  const box = target.getBoundingClientRect();
  return box.left <= clientX && clientX <= box.right && box.top <= clientY && clientY <= box.bottom;
}

arrange();
