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
export function refusal(status, contentType, text) {
  return contentType?.startsWith("text/plain") ? text : `The server answered with error ${status}.`;
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
});

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) =>
  toast(refusal(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText)),
);
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));
