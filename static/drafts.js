// What is typed into a field with data-draft survives Back, a reload and a lost connection, until its form is accepted.
// The form's data-draft-of says what it is about. Drafts stay in this tab, and with this person.
// A hidden field with data-draft-base names the version that was edited. It is kept with the draft, lest old text pass for an
// edit of what someone else has saved since.

const SENT = "draft-sent";
const prefixOf = (form) => `draft ${document.getElementById("main")?.dataset.person} ${form.dataset.draftOf} `;
const keyOf = (field) => prefixOf(field.form) + field.name;
const baseOf = (field) => field.form.querySelector("[data-draft-base]");
const wasRefused = () => document.querySelector('.error[role="alert"]:not([hidden]), .door');

function forget(prefix) {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(prefix)) sessionStorage.removeItem(key);
}

function keep({ target: field }) {
  if (!field.matches?.("[data-draft]")) return;
  const untouched = field.dataset.original ?? (wasRefused() ? "" : field.defaultValue); // a refused form comes back filled in
  if (field.type !== "radio" && field.value === untouched) sessionStorage.removeItem(keyOf(field));
  else sessionStorage.setItem(keyOf(field), field.form.elements[field.name].value);
  if (baseOf(field)) sessionStorage.setItem(keyOf(baseOf(field)), baseOf(field).value);
}

function restore() {
  for (const field of document.querySelectorAll("[data-draft]")) {
    const draft = sessionStorage.getItem(keyOf(field));
    if (draft === null) continue;
    field.form.elements[field.name].value = draft;
    const base = baseOf(field);
    if (base && !wasRefused()) base.value = sessionStorage.getItem(keyOf(base)) ?? base.value; // a refusal sets its own
    field.closest("details")?.setAttribute("open", "");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

// The page that follows a form says whether it was accepted.
function arrive(answered) {
  if (sessionStorage.getItem(SENT) && answered && !wasRefused()) forget(sessionStorage.getItem(SENT));
  sessionStorage.removeItem(SENT);
  restore();
}

document.addEventListener("input", keep);
document.addEventListener("reset", ({ target: form }) => form.dataset.draftOf && forget(prefixOf(form)));
document.addEventListener("submit", ({ target: form, submitter }) => {
  if (form.dataset.draftOf && !submitter?.matches("[data-keeps-draft]")) sessionStorage.setItem(SENT, prefixOf(form));
  else sessionStorage.removeItem(SENT);
});
document.addEventListener("htmx:afterSwap", ({ detail }) => (detail.boosted ? arrive(detail.xhr.status < 400) : restore()));
addEventListener("pageshow", ({ persisted }) => {
  const [{ type = "navigate", responseStatus = 200 } = {}] = performance.getEntriesByType("navigation");
  arrive(!persisted && type === "navigate" && responseStatus < 400);
});

// Back to a refused form must fetch its page, and not offer to send the form again.
if (wasRefused()) history.replaceState(history.state, "", location.href);
