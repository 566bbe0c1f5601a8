// Small behaviours, each driven by a data attribute. Every decision is an ordinary form.

const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
const TYPING = "input:not(#questions [type=radio]), textarea, select";

// The server shows times in this zone.
document.cookie = `zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

// data-key="x": that key presses the element. A held key must not judge a whole queue.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches(TYPING)) return;
  if (event.key === "j" || event.key === "k") return stepThroughClaims(event.key === "j" ? 1 : -1);
  if (/^[q\d]$/.test(event.key) && document.getElementById("questions")) return answerByKey(event);
  const element = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!element) return;
  event.preventDefault();
  if (element.matches(TYPING)) element.focus();
  else element.click();
});

on("keydown", TYPING, (field, event) => {
  if (event.key === "Escape" || (event.key === "Enter" && field.matches("[name=note], #questions input"))) {
    field.blur();
    if (!field.matches(".edited")) field.closest("details")?.removeAttribute("open");
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    document.querySelector(`[data-submits="${field.id}"]`)?.click();
  }
});

// The job's own questions. A digit answers the one in focus, or else the first that is open, and moves on. It never moves
// into a text, where the key of the verdict would be typed.
function answerByKey(event) {
  event.preventDefault();
  const all = [...document.querySelectorAll("#questions fieldset")];
  const here = document.activeElement.closest("#questions fieldset");
  const enter = (question) => (question?.querySelector(":checked") ?? question?.querySelector("input"))?.focus();
  const longer = justTyped?.closest("fieldset").querySelector(`[data-digit="${justTyped.dataset.digit}${event.key}"]`); // 1, 0
  justTyped = null;
  if (longer?.isConnected) return longer.click();
  if (event.key === "q") return enter(all[(all.indexOf(here ?? lastLeft) + 1) % all.length]);
  const withOptions = all.filter((question) => question.querySelector("[data-digit]"));
  const question = here ?? withOptions.find((each) => !each.querySelector("[data-digit]:checked"));
  const option = question?.querySelector(`[data-digit="${event.key}"]`);
  if (!option) return;
  option.click();
  justTyped = option;
  enter(withOptions[withOptions.indexOf(question) + 1]);
  if (question === withOptions.at(-1)) (option.focus(), option.blur()); // or a further digit would overwrite it
}
let lastLeft, justTyped;
on("focusout", "#questions fieldset", (question) => (lastLeft = question));

// data-with-answers: another form that gives a verdict.
on("formdata", "[data-with-answers]", (_, { formData }) => {
  for (const { name, value } of document.querySelectorAll("#questions :is(:checked, input:not([type]))")) formData.set(name, value);
});

on("click", "[data-opens]", (button) => {
  const details = document.getElementById(button.dataset.opens);
  details.open = true;
  details.querySelector("textarea").focus();
  details.scrollIntoView({ block: "nearest" });
});

// data-confirms="question": for what cannot be undone.
on("click", "[data-confirms]", (button, event) => confirm(button.dataset.confirms) || event.preventDefault());

// data-needs="id": this button, unlike its neighbours, needs that field filled in.
on("click", "button[name]", (button) => {
  for (const other of button.form.querySelectorAll("[data-needs]")) {
    document.getElementById(other.dataset.needs).required = other === button;
  }
});

// data-rests: a double press must not judge the next item unread, so the rest counts from when that item appears.
const DOUBLE_PRESS_MS = 600;
function rest(form = document.querySelector("[data-just-judged]")) {
  form?.classList.add("resting");
  showEdits();
  setTimeout(() => (form?.classList.remove("resting"), showEdits()), DOUBLE_PRESS_MS);
}

// An edit shows, and buttons follow it: "Fine" must not release the original while a correction is typed.
function showEdits() {
  const fields = [...document.querySelectorAll("[data-original]")];
  const lines = (text) => text.replace(/\r\n?/g, "\n");
  for (const field of fields) field.classList.toggle("edited", field.value !== lines(field.dataset.original));
  const edited = Boolean(document.querySelector(".edited"));
  for (const button of document.querySelectorAll("[data-unless-edited], [data-rests]")) {
    button.disabled = (edited && button.matches("[data-unless-edited]")) || button.matches(".resting [data-rests]");
  }
  for (const button of document.querySelectorAll("[data-if-edited]")) {
    button.dataset.label ??= button.textContent;
    button.textContent = edited ? button.dataset.ifEdited : button.dataset.label;
  }
}
on("input", "[data-original]", showEdits);
rest();

// data-copies="id" data-into="id": puts that element's text into that field.
on("click", "[data-copies]", (button) => {
  const field = document.getElementById(button.dataset.into);
  field.value = document.getElementById(button.dataset.copies).textContent;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.focus();
});

// data-discards="id": puts that field back as it was.
on("click", "[data-discards]", (button) => {
  const field = document.getElementById(button.dataset.discards);
  field.value = field.dataset.original ?? "";
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.closest("details").open = false;
});

// A marked claim leads to its evidence. Its first part has data-link, and any others have data-of.
const CLAIM = "mark:is([data-link], [data-of])";
function partsOf({ dataset }) {
  const link = dataset.link ?? dataset.of;
  return document.querySelectorAll(`mark:is([data-link="${link}"], [data-of="${link}"])`);
}
function showEvidence(mark) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  const exhibit = document.getElementById(`link-${mark.dataset.link}`);
  exhibit.classList.add("chosen");
  (exhibit.offsetParent ? exhibit : exhibit.parentElement).scrollIntoView({ block: "nearest" });
}
function stepThroughClaims(direction) {
  const marks = [...document.querySelectorAll("mark[data-link]")].filter((mark) => mark.checkVisibility());
  const here = marks.indexOf(document.activeElement);
  marks.at(here < 0 && direction < 0 ? -1 : (here + direction) % marks.length)?.focus();
}
on("focusin", "mark[data-link]", showEvidence);

// A claim takes the focus after a click, not on the press: Chromium drops a selection that starts at the first letter
// of what takes the focus, and the page must not scroll under a drag.
on("mousedown", CLAIM, (mark) => {
  document.activeElement.closest("mark")?.blur(); // or it would stay lit
  const stops = mark.closest(".prose").querySelectorAll("mark[data-link]");
  for (const stop of stops) stop.removeAttribute("tabindex");
  setTimeout(() => stops.forEach((stop) => (stop.tabIndex = 0)));
});
on("click", CLAIM, (mark) => {
  if (!getSelection().isCollapsed) return;
  const [first] = partsOf(mark);
  first.tabIndex = 0;
  first.focus({ preventScroll: true });
});

// All parts of a claim light up together.
for (const [enter, leave, name] of [["mouseover", "mouseout", "hovered"], ["focusin", "focusout", "focused"]]) {
  on(enter, CLAIM, (mark) => partsOf(mark).forEach((part) => part.classList.add(name)));
  on(leave, CLAIM, (mark) => partsOf(mark).forEach((part) => part.classList.remove(name)));
}

on("change", "[data-applies-on-change] select", (select) => select.form.requestSubmit());

// A form that comes back refused opens at its first error, which on a phone may be far down.
const invalid = document.querySelector("[aria-invalid=true]");
invalid?.focus({ preventScroll: true });
invalid?.scrollIntoView({ block: "center" });

// data-reveals="id": sending this form can take long, and that element says so.
on("submit", "[data-reveals]", (form) => (document.getElementById(form.dataset.reveals).hidden = false));

// A double click or a second key press must not send a decision twice.
on("submit", "form[method=post]", (form, event) => {
  if (form.dataset.sent) event.preventDefault();
  form.dataset.sent = "yes";
  setTimeout(() => delete form.dataset.sent, 5000);
});

// hx-boost: a form's answer replaces the page's content, so the next item comes without a page load.
const onBoosted = (type, handle) => document.addEventListener(type, ({ detail }) => detail.boosted && handle(detail));
onBoosted("htmx:configRequest", ({ parameters, triggeringEvent: { submitter } }) => {
  if (submitter?.name) parameters[submitter.name] = submitter.value; // htmx misses a button outside its form
});
onBoosted("htmx:beforeSwap", (detail) => {
  if (detail.xhr.status === 409) Object.assign(detail, { shouldSwap: true, isError: false }); // a refusal is a page
});
onBoosted("htmx:afterSwap", () => {
  rest();
  document.querySelector("h1[tabindex]")?.focus({ preventScroll: true });
  setTimeout(() => document.querySelector("#questions .error")?.scrollIntoView({ block: "center" })); // after htmx has scrolled
});
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  onBoosted(failure, () => document.getElementById("unsent")?.removeAttribute("hidden"));
}

// data-rests-when-idle: its polling stops while nobody is there, so a forgotten tab does not keep an item for ever.
const IDLE_MS = 15 * 60_000;
let lastSeen = Date.now();
for (const sign of ["keydown", "pointermove", "pointerdown", "wheel"]) {
  document.addEventListener(sign, () => (lastSeen = Date.now()), { passive: true });
}
on("htmx:beforeRequest", "[data-rests-when-idle]", (_, event) => Date.now() - lastSeen > IDLE_MS && event.preventDefault());
