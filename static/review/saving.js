// Send work to the server. Whatever goes wrong, the work stays on the screen and in its draft.

import { byId } from "./controls.js";
import { chooseBetween } from "./dialogs.js";
import { blank, sizeOf } from "./masks.js";
import { Conflict, LoggedOut, asFile, get, post } from "./server.js";
import { startFrom } from "./work.js";

export const busy = () => document.body.classList.contains("busy");

/** Run one request at a time, and keep its failure on show until the next. `action` returns true if it leaves the page. */
export async function attempt(action, failure) {
  if (busy()) return;
  const trouble = byId("trouble");
  let leaving = false;
  trouble.hidden = true;
  document.body.classList.add("busy");
  try {
    leaving = await action();
  } catch (error) {
    trouble.firstChild.textContent = `${failure} ${error.message}`;
    trouble.querySelector("a").hidden = !(error instanceof LoggedOut);
    trouble.hidden = false;
  }
  document.body.classList.toggle("busy", leaving === true);
}

/** Save, and resolve to whether that happened. `adopt(source, mask)` is told of a reference that someone else saved. */
export async function save(work, url, photo, adopt, fields) {
  const { mask, start, assisted } = work.step;
  try {
    const provenance = { ...(start && { [start.kind]: start.id }), assisted };
    await post(url, { ...fields, ...provenance, based_on: work.basedOn, size: sizeOf(mask), mask: asFile(mask) });
    work.dropDraft();
    return true;
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    const { latest } = error, source = latest.id ? latest : null;
    const theirs = { mask: source ? await get(source.url) : blank(latest.width, latest.height), start: source };
    const choice = await chooseBetween(photo, latest.by ?? "Someone", theirs.mask, mask);
    if (!choice) return false;
    adopt(source, theirs.mask);
    work.rebase(theirs, latest.id);
    if (choice === "mine") return save(work, url, photo, adopt, fields);
    work.change(startFrom(source, theirs.mask));
    return false;
  }
}
