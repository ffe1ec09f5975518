// "Outline a photo": a card for each photo that is dropped, pasted or chosen.

import { takeDrops } from "../site.js";
import { Card } from "./card.js";
import { keepInDataset } from "./keep.js";

const drop = document.getElementById("drop");
const chooser = drop.querySelector("input");
let cards = [], arriving;

function changed() {
  cards = cards.filter(({ element }) => element.isConnected);
  document.getElementById("options").hidden = !cards.some(({ shown }) => shown);
}

function add(files) {
  const added = [...files].map((file) => new Card(file, changed));
  document.getElementById("photos").prepend(...added.map(({ element }) => element));
  cards.push(...added);
  const outlineAll = async () => {
    for (const card of added) await card.outline(drop.dataset.method);
  };
  arriving = Promise.all([arriving, outlineAll()]);
}

function addChosen() {
  add(chooser.files);
  chooser.value = "";
}

chooser.addEventListener("change", addChosen);
addChosen(); // Photos may have been chosen while this script was on its way.
document.addEventListener("paste", ({ clipboardData }) => add(clipboardData.files));
takeDrops(drop, ({ files }) => add(files));
keepInDataset(document.getElementById("keep"), async () => (await arriving, cards.filter(({ shown }) => shown)));
