// While a verdict is on its way, the reviewer can already read the item that is likely to come next. It is only a picture:
// nothing in it can be pressed, and the server's answer takes its place, be that the item or a refusal.

const host = Object.assign(document.createElement("div"), { id: "preview", hidden: true, inert: true });
const picture = host.attachShadow({ mode: "closed" }); // which keeps its ids and forms out of the page
picture.append(...[...document.querySelectorAll("link[rel=stylesheet]")].map((link) => link.cloneNode()));
document.body.append(host);
let fetching;

async function fetchNext() {
  fetching?.abort();
  fetching = new AbortController();
  picture.querySelector("main")?.remove();
  const address = document.getElementById("verdict")?.dataset.preview;
  const options = { headers: { "HX-Target": "main" }, redirect: "error", signal: fetching.signal };
  const html = address && (await fetch(address, options).then((reply) => reply.text()).catch(() => ""));
  const next = html && new DOMParser().parseFromString(html, "text/html").querySelector("main.screen");
  if (!next) return;
  next.prepend(Object.assign(document.createElement("p"), { className: "notice passing", textContent: "Recording your verdict…" }));
  picture.append(next);
}

function show(shown) {
  host.hidden = !shown;
  document.getElementById("main").hidden = shown;
}

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  const shown = picture.querySelector("#verdict");
  if (elt.id !== "verdict" || !requestConfig.parameters.value || !shown) return;
  show(true);
  xhr.addEventListener("loadend", () => {
    show(false);
    // Something more urgent may have come since the picture was taken.
    const served = document.querySelector("#verdict[data-just-judged]");
    if (served && served.dataset.draftOf !== shown.dataset.draftOf) document.getElementById("overtaken").hidden = false;
  });
});
// A key would act on the item that is hidden. Undo is meant for that one.
addEventListener("keydown", (event) => host.hidden || event.key === "u" || event.stopPropagation(), true);
document.addEventListener("htmx:afterSwap", ({ detail }) => detail.boosted && fetchNext());
fetchNext();
