// Filing: the search for a folder, ticking several messages, and the keys.

import { plain, sift, submit } from "./live.js";

const picker = document.getElementById("picker");
const search = picker.querySelector("input");
const choices = picker.querySelectorAll(".choices button");
let filing;  // the form that waits for a folder, and its fields

const ticked = () => [...document.querySelectorAll(".row:not([hidden]):has(:checked)")];

function pick(form) {
  const fields = new FormData(form);
  if (form.id === "ticked") ticked().forEach((row) => fields.append("message", row.dataset.message));
  filing = { form, fields };
  search.value = picker.returnValue = "";
  narrow();
  picker.showModal();
}

// Enter takes the folder that has the typed name, or else one with a level that starts with it.
function narrow() {
  const shown = sift(choices, search.value);
  const typed = plain(search.value.trim());
  const path = (choice) => `/${plain(choice.textContent)}`;
  const first = shown.find((choice) => path(choice) === `/${typed}`)
    ?? shown.find((choice) => path(choice).endsWith(`/${typed}`))
    ?? shown.find((choice) => path(choice).includes(`/${typed}`))
    ?? shown[0];
  choices.forEach((choice) => choice.classList.toggle("first", choice === first && typed !== ""));
  picker.querySelector("p").hidden = Boolean(first);
  first?.scrollIntoView({ block: "nearest" });
}

function countTicks() {
  const bar = document.getElementById("ticked");
  if (!bar) return;
  bar.hidden = !ticked().length;
  bar.querySelector("span").textContent = `${ticked().length} ticked`;
}

search.addEventListener("input", narrow);

picker.addEventListener("keydown", (event) => {
  const shown = [search, ...[...choices].filter((choice) => !choice.hidden)];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) shown[shown.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) picker.querySelector(".first")?.click();
  else return;
  event.preventDefault();
});

picker.addEventListener("close", () => {
  if (!picker.returnValue) return;
  filing.fields.set("folder", picker.returnValue);
  submit(filing.form, filing.fields);
  countTicks();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  // After the first click of two, the next row's button lies under the pointer.
  if (event.detail > 1 && target.closest(".group")) event.preventDefault();
  else if (target.matches(".pick")) pick(target.form);
});

document.addEventListener("change", ({ target }) => {
  const boxes = target.matches(".all") ? target.closest(".group").querySelectorAll(".tick input") : [];
  boxes.forEach((box) => (box.checked = target.checked));
  countTicks();
});

document.addEventListener("reset", () => {
  document.querySelectorAll(".group :checked").forEach((box) => (box.checked = false));
  countTicks();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), select") || event.target.closest("dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...document.querySelectorAll(".row:not([hidden])")];
  const row = event.target.closest(".row");
  const file = (number) => () => row?.querySelectorAll("button[name=folder]")[number]?.click();
  const act = {
    j: () => rows[rows.indexOf(row) + 1]?.focus(),
    k: () => rows[Math.max(rows.indexOf(row) - 1, 0)]?.focus(),
    x: () => row?.querySelector(".tick input")?.click(),
    f: () => (ticked().length ? document.getElementById("ticked") : row)?.querySelector(".pick")?.click(),
    u: () => document.querySelector("#toast .undo")?.click(),
    1: file(0),
    2: file(1),
    3: file(2),
    Enter: event.target === row && (() => row.querySelector("a").click()),
  }[event.key];
  if (!act || (event.repeat && !"jk".includes(event.key))) return;
  event.preventDefault();
  act();
});
