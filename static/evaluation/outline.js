// "Outline a photo": a card for each dropped photo, redrawn by whichever method is pressed.

import { refusal, toast } from "../site.js";
import { keepInDataset } from "./keep.js";

const drop = document.getElementById("drop");
const chooser = drop.querySelector("input");
const kept = new Set();

async function send(file, fields) {
  const limit = Number(drop.dataset.mostBytes);
  if (file.size > limit) throw new Error(`The file is over the limit of ${limit / 2 ** 20} MB.`);
  const body = new FormData(document.getElementById("crop"));
  for (const [name, value] of Object.entries({ photo: file, ...fields })) body.set(name, value);
  const response = await fetch(drop.dataset.url, { method: "POST", body, headers: { "X-CSRFToken": document.body.dataset.csrf } });
  if (response.redirected) throw new Error("You have been logged out. Log in again in another tab, then retry.");
  if (!response.ok) throw new Error(refusal(response.status, response.headers.get("Content-Type"), await response.text()));
  return response;
}

function addCard(file) {
  const card = document.getElementById("card").content.firstElementChild.cloneNode(true);
  const answer = card.querySelector("[data-answer]");
  let asked;

  async function outline(method, lesion = 1) {
    const chosen = (asked = { method, lesion });
    for (const button of card.querySelectorAll("[data-method]")) button.ariaPressed = button.dataset.method === method;
    card.ariaBusy = true;
    try {
      const html = await (await send(file, chosen)).text();
      if (asked !== chosen) return;
      const focused = answer.contains(document.activeElement);
      answer.innerHTML = html;
      if (focused) answer.querySelector("[aria-pressed=true]")?.focus();
      kept.add(file);
      document.getElementById("options").hidden = false;
    } catch (error) {
      answer.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent: error.message }));
    }
    card.ariaBusy = false;
  }

  async function save(download) {
    const blob = await (await send(file, { ...asked, download })).blob();
    const ending = { mask: "segmentation.png", overlay: "overlay.jpg", crop: "crop.png" }[download];
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: `${file.name.replace(/\.\w+$/, "")}_${ending}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  card.querySelector("strong").textContent = file.name;
  card.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.method) outline(dataset.method);
    if (dataset.lesion) outline(asked.method, dataset.lesion);
    if (dataset.download) save(dataset.download).catch((error) => toast(error.message));
  });
  return { card, start: () => outline(drop.dataset.method) };
}

async function add(files) {
  const added = [...files].map(addCard);
  document.getElementById("photos").prepend(...added.map(({ card }) => card));
  for (const { start } of added) await start();
}

function addChosen() {
  add(chooser.files);
  chooser.value = "";
}

chooser.addEventListener("change", addChosen);
addChosen(); // Photos may have been chosen while this script was on its way.
document.addEventListener("paste", ({ clipboardData }) => add(clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}
keepInDataset(document.getElementById("keep"), kept);
