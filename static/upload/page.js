// The import page: take files, show the upload's progress, and go on to the report.

import { takeDrops } from "../site.js";
import { chosenFiles, droppedFiles } from "./files.js";
import { upload } from "./send.js";

const [form, drop, sending, failure, predictionFields] = ["upload", "drop", "sending", "failure", "prediction-fields"].map((id) => document.getElementById(id));
const [bar, status] = sending.children;
const REMEMBERED = `upload ${form.action}`;
let busy = false;

function size(bytes) {
  return bytes < 2 ** 30 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${(bytes / 2 ** 30).toFixed(2)} GB`;
}

function show(count, began, { sent, total, resumed, offline }) {
  const seconds = (((Date.now() - began) / 1000) * (total - sent)) / (sent - resumed);
  const left = seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
  Object.assign(bar, { max: total || 1, value: sent });
  status.textContent = [
    `Uploading ${count.toLocaleString("en")} file${count === 1 ? "" : "s"}: ${size(sent)} of ${size(total)}`,
    resumed && `carried on from ${size(resumed)}`,
    offline ? "the connection is lost; trying again" : sent > resumed && `about ${left} left`,
  ].filter(Boolean).join(" · ");
}

function setBusy(value) {
  busy = drop.hidden = form.querySelector("fieldset").disabled = value;
  sending.hidden = !value;
}

async function send(findFiles) {
  if (busy || !form.reportValidity()) return;
  const fields = Object.fromEntries(new FormData(form));
  setBusy(true);
  failure.hidden = true;
  bar.removeAttribute("value");
  status.textContent = "Listing the files…";
  try {
    const files = await findFiles();
    if (!files.length) throw new Error("There is no file in what you chose.");
    for (const notice of document.querySelectorAll("[data-unfinished]")) notice.hidden = true;
    localStorage.setItem(REMEMBERED, JSON.stringify(fields));
    const began = Date.now();
    const report = await upload(form.action, files, fields, (progress) => show(files.length, began, progress));
    localStorage.removeItem(REMEMBERED);
    busy = false;
    location.assign(report);
  } catch (error) {
    Object.assign(failure, { hidden: false, textContent: error.message });
    setBusy(false);
  }
}

function showKind() {
  predictionFields.hidden = form.elements.kind.value !== "predictions";
  for (const input of predictionFields.querySelectorAll("input")) input.disabled = predictionFields.hidden;
}

function sendChosen(chooser) {
  if (!chooser.files.length) return;
  const files = chosenFiles(chooser.files);
  chooser.value = "";
  send(() => files);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", ({ target }) => (target.type === "file" ? sendChosen(target) : showKind()));
takeDrops(drop, (transfer) => send(() => droppedFiles(transfer)));
addEventListener("beforeunload", (event) => busy && event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// An unfinished upload is found again only under the same kind, name and threshold.
if (document.querySelector("[data-unfinished]")) {
  for (const [name, value] of Object.entries(JSON.parse(localStorage.getItem(REMEMBERED)) ?? {})) form.elements[name].value = value;
}
showKind();
form.querySelectorAll("[type=file]").forEach(sendChosen); // Files may have been chosen while this script was on its way.
