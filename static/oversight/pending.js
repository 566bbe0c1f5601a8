// What happens between a verdict's key and the server's answer. No key may act on a run that the reviewer is not reading.

const byId = (id) => document.getElementById(id);
let pending;

// Meanwhile the reviewer can read the item that is likely to come next. It is only a picture: nothing in it can be pressed,
// and the server's answer takes its place, be that the item or a refusal.
const host = Object.assign(document.createElement("div"), { id: "preview", hidden: true, inert: true });
const picture = host.attachShadow({ mode: "closed" }); // which keeps its ids and forms out of the page
picture.append(...[...document.querySelectorAll("link[rel=stylesheet]")].map((link) => link.cloneNode()));
document.body.append(host);
let fetching;

async function fetchNext() {
  fetching?.abort();
  fetching = new AbortController();
  picture.querySelector("main")?.remove();
  const address = byId("verdict")?.dataset.preview;
  const options = { headers: { "HX-Target": "main" }, redirect: "error", signal: fetching.signal };
  const html = address && (await fetch(address, options).then((reply) => reply.text()).catch(() => ""));
  const next = html && new DOMParser().parseFromString(html, "text/html").querySelector("main.screen");
  if (!next) return;
  next.prepend(Object.assign(document.createElement("p"), { className: "notice passing", textContent: "Recording your verdict…" }));
  for (const control of next.querySelectorAll("button")) control.disabled = true;
  picture.append(next);
}

function showPicture(shown) {
  host.hidden = !shown;
  byId("main").hidden = shown;
}

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  if (elt.id !== "verdict" || !requestConfig.parameters.value) return;
  pending = { expected: picture.querySelector("#verdict")?.dataset.draftOf };
  showPicture(Boolean(pending.expected));
  xhr.addEventListener("loadend", () => finish(xhr.status === 200));
});

function finish(isRecorded) {
  const { expected, undo, typed } = pending;
  pending = null;
  showPicture(false);
  if (!isRecorded) rest(byId("verdict")); // the screen has jumped back
  if (isRecorded && undo && !typed) return setTimeout(() => document.querySelector('#undo [data-key="u"]')?.click());
  if (isRecorded && expected && byId("verdict") && byId("verdict").dataset.draftOf !== expected) byId("overtaken").hidden = false;
  if (typed) byId("typed-ahead")?.showModal(); // or the rest of a note would be read as keys
}

addEventListener(
  "keydown",
  (event) => {
    if (document.querySelector("dialog[open]")) return event.stopPropagation();
    if (!pending || event.key.length > 1 || event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    event.preventDefault();
    if (event.key === "u" && !pending.typed) pending.undo = true;
    else if (!"ax".includes(event.key)) pending.typed = true; // those two are only a double press
  },
  true,
);
addEventListener("beforeunload", (event) => pending && event.preventDefault());
document.addEventListener("htmx:afterSwap", ({ detail }) => detail.boosted && fetchNext());
fetchNext();
