// What every page does: close menus, and say when a request failed.

import "./tables.js";

let hiding;

export function toast(text) {
  const notice = document.getElementById("toast");
  notice.textContent = text;
  notice.hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => (notice.hidden = true), 8000);
}

/** Why a response failed. The server words its refusals as plain text. */
function refusal(status, contentType, text) {
  return contentType?.startsWith("text/plain") ? text : `The server answered with error ${status}.`;
}

export const failure = async (response) => new Error(refusal(response.status, response.headers.get("Content-Type"), await response.text()));

/** The options of `fetch` that post a FormData. */
export const posting = (body) => ({ method: "POST", body, headers: { "X-CSRFToken": document.body.dataset.csrf } });

/** Call `dropped(dataTransfer)` for files that are dropped anywhere on the page, and mark `zone` while they hover. */
export function takeDrops(zone, dropped) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") dropped(event.dataTransfer);
    });
  }
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
});

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) =>
  toast(refusal(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText)),
);
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));
