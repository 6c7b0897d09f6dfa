// Forms go to the server one at a time, in the order in which they were sent.

const TOAST_MS = 12000;
const OFFLINE = "mailsort did not answer. Check your connection, and try again.";

const toast = document.getElementById("toast");
const sheet = document.getElementById("sheet");
let queue = Promise.resolve();
let sent = 0;
let waiting = 0;
let toastTimer;

export function submit(form, fields) {
  const rows = rowsOf(fields);
  hide(rows);
  form.setAttribute("aria-busy", "true");
  sent += 1;
  waiting += 1;
  queue = queue.then(async () => {
    const { part, ok } = await ask(form.getAttribute("action"), new URLSearchParams(fields));
    waiting -= 1;
    form.removeAttribute("aria-busy");
    if (!ok) rows.forEach((row) => (row.hidden = false));
    if (part.querySelector("[data-unmade]")) showPreview(part, form);
    else if (!ok && form.closest("dialog")) showProblem(part, form);
    else await finish(part, form, ok);
  });
}

// A setting that was not confirmed shows its old value again.
sheet.addEventListener("close", () => document.querySelectorAll("form.setting").forEach((form) => form.reset()));

async function ask(url, body) {
  try {
    const answer = await fetch(url, { method: body ? "POST" : "GET", body, headers: { "X-Part": "yes" } });
    if (answer.status === 401) location.reload();
    const { body: part } = new DOMParser().parseFromString(await answer.text(), "text/html");
    const problem = answer.ok ? null : part.querySelector(".problem");
    if (problem) part.replaceChildren(problem);
    return { part, ok: answer.ok };
  } catch {
    const part = document.createElement("div");
    part.append(Object.assign(document.createElement("p"), { className: "problem", textContent: OFFLINE }));
    return { part, ok: false };
  }
}

function rowsOf(fields) {
  const filed = fields.get("act") === "belongs" ? fields.getAll("message") : [];
  return [...document.querySelectorAll("[data-message]")].filter((row) => filed.includes(row.dataset.message));
}

// At once, before the server has moved the mail. The next row takes the focus.
function hide(rows) {
  const all = [...document.querySelectorAll(".row:not([hidden])")];
  const at = all.indexOf(rows[0]);
  rows.forEach((row) => (row.hidden = true));
  const next = all.slice(at).find((row) => !row.hidden) ?? all.findLast((row) => !row.hidden);
  if (rows.length) next?.focus({ preventScroll: true });
}

function showPreview(part, form) {
  const beside = form.closest("dialog") ? null : document.getElementById("preview");
  (beside ?? sheet).replaceChildren(...part.childNodes);
  if (beside) beside.scrollIntoView({ block: "nearest", behavior: "smooth" });
  else if (!sheet.open) sheet.showModal();
}

function showProblem(part, form) {
  form.querySelector(".problem")?.remove();
  form.prepend(...part.childNodes);
}

async function finish(part, form, ok) {
  const wasWholeScreen = document.querySelector("main > .preview");
  sheet.close();
  toast.replaceChildren(...part.childNodes);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.matches(":focus-within") || toast.replaceChildren(), TOAST_MS);
  if (ok && wasWholeScreen) history.replaceState(null, "", document.querySelector(".brand").href);
  if (!waiting && (ok || form.matches(".buttons, .setting"))) refresh();
}

// Bring the screen up to date, unless the user has acted again meanwhile.
async function refresh() {
  const before = sent;
  const answer = await fetch(location.href).catch(() => null);
  if (answer?.status === 401) return location.reload();
  if (!answer?.ok) return;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
  await Promise.all([...fresh.querySelectorAll("[data-load]")].map(load));
  if (before !== sent) return;
  const main = document.querySelector("main");
  const focused = document.activeElement.closest("[data-message]")?.dataset.message;
  const ticked = [...main.querySelectorAll(".row:has(:checked)")].map((row) => row.dataset.message);
  main.replaceChildren(...fresh.childNodes);
  for (const row of main.querySelectorAll("[data-message]")) {
    row.querySelector("input").checked = ticked.includes(row.dataset.message);
    if (row.dataset.message === focused) row.focus({ preventScroll: true });
  }
  main.dispatchEvent(new Event("change", { bubbles: true }));
  arrange();
}

async function load(place) {
  const { part } = await ask(place.dataset.load);
  place.removeAttribute("data-load");
  place.replaceChildren(...part.childNodes);
}

export function arrange() {
  document.querySelectorAll("[data-load]").forEach(load);
  const now = new Date();
  for (const time of document.querySelectorAll("time")) {
    const then = new Date(time.dateTime);
    const isToday = then.toDateString() === now.toDateString() && !("day" in time.dataset);
    const year = then.getFullYear() === now.getFullYear() || now - then < 180 * 864e5 ? undefined : "numeric";
    const format = isToday ? { timeStyle: "short" } : { day: "numeric", month: "short", year };
    time.textContent = then.toLocaleString([], format);
    time.title = then.toLocaleString([], { dateStyle: "full", timeStyle: "short" });
  }
}

export const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// Hide the items whose name lacks one of the words. Returns the others.
export function sift(items, typed) {
  const words = plain(typed).split(/\s+/);
  for (const item of items) {
    const name = plain(item.dataset.name ?? item.textContent);
    item.hidden = !words.every((word) => name.includes(word));
  }
  return [...items].filter((item) => !item.hidden);
}
