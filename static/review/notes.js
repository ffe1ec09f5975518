// A case's notes save themselves. Until the server has them they are kept in the tab, so leaving loses nothing.

import { post } from "./server.js";

const box = document.getElementById("notes");
const status = document.getElementById("notes-status");
const key = `notes ${box.dataset.user} ${box.dataset.url}`;
let basedOn = box.defaultValue;

async function save() {
  const sent = box.value;
  try {
    ({ notes: basedOn } = await post(box.dataset.url, { notes: sent, based_on: basedOn }, { keepalive: true }));
    if (box.value !== sent) return;
    box.value = basedOn;
    sessionStorage.removeItem(key);
    status.textContent = "Notes saved.";
  } catch (error) {
    status.textContent = `Not saved yet. ${error.message}`;
  }
}

box.addEventListener("input", () => sessionStorage.setItem(key, JSON.stringify([box.value, basedOn])));
box.addEventListener("change", save);
if (sessionStorage.getItem(key)) {
  [box.value, basedOn] = JSON.parse(sessionStorage.getItem(key));
  save();
}
