// Marks, votes and comments on the review screen. Every listener is on the document, since the screen may be swapped.

import { Picker, clicked, selected } from "./selecting.js";
import { complain, inTurn, send } from "./sending.js";

const byId = (id) => document.getElementById(id);
const isOpen = () => byId("mark")?.hidden === false;
const isPicking = () => byId("picking")?.hidden === false;
// These listen before app.js does, which would read a key as a verdict.
const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => event.target.closest?.(selector) && handle(event.target.closest(selector), event), true);
const consume = (event) => (event.preventDefault(), event.stopPropagation());
let picker, offered, searching, voted;

// Choosing the wrong words

on("click", "#mark-start", (_, event) => {
  consume(event);
  const selection = selected();
  if (selection && (isOpen() || selection.part !== "source")) return take(selection);
  if (event.detail || isOpen() || !(picker = new Picker()).current) return open();
  byId("picking").hidden = false;
  byId("picking").focus({ preventScroll: true });
  showPicked(false);
});

const showPicked = (extending) => (byId("picked").textContent = picker.show(extending).toString());
function stopPicking() {
  if (document.activeElement === byId("picking")) byId("picking").closest("section").focus({ preventScroll: true });
  byId("picking").hidden = true;
}

function pickByKey(event) {
  const sentence = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  const word = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (event.key === "Tab") return stopPicking();
  consume(event);
  if (sentence || word) {
    if (sentence) picker.moveBySentence(sentence);
    else picker.moveByWord(word);
    showPicked(event.shiftKey);
  } else if (event.key === "Escape") {
    stopPicking();
    getSelection().removeAllRanges();
  } else if (["Enter", "m"].includes(event.key) && !event.repeat && selected()) take(selected());
}

function offerSelection() {
  const button = byId("mark-selection");
  if (!button) return;
  offered = isPicking() ? null : selected();
  button.hidden = !offered || (offered.part === "source" && !isOpen());
  if (button.hidden) return;
  const { left, bottom } = [...offered.range.getClientRects()].at(-1);
  button.textContent = isEvidence(offered) ? "Use as evidence" : "Mark as wrong";
  button.style.left = `${Math.max(8, Math.min(left, innerWidth - button.offsetWidth - 8))}px`;
  button.style.top = `${Math.min(bottom + 10, innerHeight - button.offsetHeight - 8)}px`;
}
document.addEventListener("selectionchange", offerSelection);
document.addEventListener("scroll", () => offered && offerSelection(), true);
on("mousedown", "#mark-selection, #mark-start", (_, event) => event.preventDefault()); // or the selection would go
on("click", "#mark-selection", () => offered && take(offered));
on("mousedown", ".panes", () => isPicking() && stopPicking());

// The form

const isEvidence = ({ part }) => part === "source" || (part === "call" && isOpen() && byId("mark-words").value !== "");

function take(selection) {
  const form = byId("mark");
  if (isEvidence(selection)) {
    const inputs = selection.picks.map((pick) => ({ type: "hidden", name: "evidence", value: JSON.stringify(pick) }));
    byId("places").append(...inputs.map((input) => Object.assign(document.createElement("input"), input)));
  } else {
    form.elements.claim.value = JSON.stringify(selection.picks[0]);
    form.elements.words.value = selection.words.slice(0, 1000);
    CSS.highlights?.set("marking", new Highlight(selection.range));
  }
  getSelection().removeAllRanges();
  open();
}

function open() {
  stopPicking();
  byId("mark").hidden = false;
  byId("all-steps").open = true;
  // On a touch screen the focus would bring up a keyboard over the steps.
  const field = byId(byId("mark-words").value ? "mark-find" : "mark-words");
  if (matchMedia("(hover: hover)").matches || field.name === "words") field.focus({ preventScroll: true });
  inTurn(search);
}

on("mouseup", ".panes [data-part]", (_, event) => {
  const selection = isOpen() && event.button === 0 && (selected() ?? clicked(event.target));
  if (selection) take(selection);
});

on("reset", "#mark", (form) => {
  form.hidden = true;
  form.elements.claim.value = "";
  byId("places").replaceChildren();
  CSS.highlights?.delete("marking");
  form.closest("section").focus({ preventScroll: true });
});

// Asks again if a box was ticked or a letter typed meanwhile, which the reply would undo.
async function search() {
  const form = byId("mark");
  const state = () => JSON.stringify([...new FormData(form)].filter(([name]) => name !== "why"));
  for (let asked, current = false; isOpen() && form.isConnected && !current; ) {
    asked = state();
    await send(form, null, () => (current = asked === state()));
  }
}

on("input", "#mark-words, #mark-find", (field) => {
  if (field.name === "words") {
    field.form.elements.claim.value = "";
    CSS.highlights?.delete("marking");
  }
  clearTimeout(searching);
  searching = setTimeout(() => inTurn(search), 150);
});

async function tickFirstMatch() {
  clearTimeout(searching);
  await search();
  const first = document.querySelector("#places [type=checkbox]:not(:checked)");
  if (first) [first.checked, byId("mark-find").value] = [true, ""];
}

function keyInForm(event) {
  const { key, target } = event;
  const step = target.type !== "radio" && { ArrowDown: 1, ArrowUp: -1 }[key];
  if (key === "Escape") byId("mark").reset();
  else if (step) {
    const stops = [...byId("mark").querySelectorAll("input:not([type=hidden], [type=radio])")];
    stops[stops.indexOf(target) + step]?.focus();
  } else if (key !== "Enter" || target.matches("button")) return event.stopPropagation();
  else if (event.ctrlKey || event.metaKey || target.name === "why") byId("mark-save").click();
  else {
    if (target.matches("#places input")) target.checked = true;
    if (target.name === "find" && target.value.trim()) inTurn(tickFirstMatch);
    byId(["words", "which"].includes(target.name) ? "mark-find" : "mark-why").focus();
  }
  consume(event);
}

on("submit", "#mark", (form, event) => {
  consume(event);
  clearTimeout(searching);
  inTurn(async () => {
    if (isOpen() && (await send(form, byId("mark-save")))) form.reset();
  });
});

// Votes and comments

on("submit", "[data-in-place]", (form, event) => {
  consume(event);
  inTurn(() => sendInPlace(form, event.submitter));
});

async function sendInPlace(form, button) {
  // A second click finds its button replaced, or its text gone.
  if (!(button?.isConnected && form.checkValidity() && (await send(form, button)))) return;
  form.reset();
  form.closest("details")?.removeAttribute("open");
  if (form.id === "comment") byId("commenting").firstElementChild.focus({ preventScroll: true });
}

on("click", "#commenting > summary", (summary, event) => {
  consume(event);
  if (summary.parentElement.toggleAttribute("open")) byId("comment-text").focus();
});

// Whatever would leave the item waits until all that is typed on it has been sent or discarded.

function unsentWork(button) {
  if (isOpen()) return [byId("mark-why"), "a mark"];
  const typed = [...document.querySelectorAll("[data-unsent]")].filter((field) => field.id !== button?.dataset.submits);
  const field = typed.find((each) => ("original" in each.dataset ? each.matches(".edited") : each.value.trim()));
  return field ? [field, field.dataset.unsent] : [];
}

on("submit", "#main.screen form:not(#mark, [data-in-place])", (_, event) => {
  const [field, what] = event.submitter?.matches("[data-keeps-draft]") ? [] : unsentWork(event.submitter);
  if (!field) return;
  consume(event);
  complain(`You have ${what} that is not saved. Save it or discard it first.`);
  field.closest("details")?.setAttribute("open", "");
  field.focus();
});
on("click", "[data-discards], #mark [type=reset]", () => complain(""));

// The other fields keep their drafts across a link, but a mark cannot be put together again.
addEventListener("beforeunload", (event) => isOpen() && byId("mark-words").value && event.preventDefault());

// The selected finding, or else the first without a vote, or else the one that was voted on last.
function vote(key) {
  const choices = [".finding:focus-within .vote", ".finding:has(.chosen) .vote", ".vote[data-open]"];
  const [form] = [...choices.map((each) => document.querySelector(each)), voted, document.querySelector(".vote")].filter(
    (each) => each?.isConnected,
  );
  voted = form;
  form?.scrollIntoView({ block: "nearest" });
  return form && sendInPlace(form, form.querySelector(`[data-vote=${key}]`));
}

on("keydown", "html", (_, event) => {
  if (event.isComposing) return;
  if (event.target.closest("#mark")) return keyInForm(event);
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not(#questions [type=radio]), textarea, select")) return;
  if (isPicking()) return pickByKey(event);
  if (isOpen() && event.key === "Escape") return byId("mark").reset();
  const screen = byId("mark"); // a vote that had to wait must not fall on the next run
  if (/^[yr]$/.test(event.key) && !event.repeat && !document.querySelector(".resting")) inTurn(() => screen?.isConnected && vote(event.key));
});
