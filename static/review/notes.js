// A case's notes save themselves. Until the server has them they are kept in the browser, so leaving loses nothing.

import { post } from "./server.js";

const box = document.getElementById("notes");
const status = document.getElementById("notes-status");
const unsent = document.getElementById("notes-unsent");
const key = `notes ${box.dataset.user} ${box.dataset.url}`;
let basedOn = box.defaultValue, lastSent = basedOn;

/** A save as a page closes may arrive after the next page has opened. */
const IN_FLIGHT_MS = 30_000;

const keep = (sentAt) => localStorage.setItem(key, JSON.stringify({ text: box.value, basedOn, sentAt }));

async function save() {
  const text = box.value;
  if (text === lastSent) return;
  lastSent = text;
  keep(Date.now());
  try {
    const { notes } = await post(box.dataset.url, { notes: text, based_on: basedOn }, { keepalive: true });
    if (box.value !== text) return void (basedOn = text);
    box.value = basedOn = lastSent = notes;
    localStorage.removeItem(key);
    status.textContent = "Notes saved.";
  } catch (error) {
    lastSent = null;
    status.textContent = `Not saved yet. ${error.message}`;
  }
}

box.addEventListener("input", () => keep(null));
box.addEventListener("change", save);
addEventListener("pagehide", save);
document.addEventListener("visibilitychange", () => document.hidden && save());

// A draft comes back by itself only if nobody can have written since. Otherwise its writer decides.
const draft = JSON.parse(localStorage.getItem(key));
if (draft && draft.text.trim() !== basedOn.trim()) {
  if ((!draft.sentAt || Date.now() - draft.sentAt < IN_FLIGHT_MS) && draft.basedOn === basedOn && box.value === basedOn) {
    box.value = draft.text;
    save();
  } else if (!basedOn.includes(draft.text.trim())) {
    unsent.querySelector("q").textContent = draft.text;
    unsent.hidden = false;
    unsent.addEventListener("click", ({ target }) => {
      if (!target.matches("button")) return;
      unsent.hidden = true;
      localStorage.removeItem(key);
      if (target.value) box.value = draft.text.includes(box.value) ? draft.text : `${box.value}\n\n${draft.text}`;
      save();
    });
  }
} else localStorage.removeItem(key);
