// "Keep these photos": upload them to the chosen dataset, or to a new one, and go on to the import's report.

import { refusal, toast } from "../site.js";
import { chosenFiles } from "../upload/files.js";
import { upload } from "../upload/send.js";

/** Make the dataset, and choose it in the menu, so that a second attempt does not make another. */
async function create(form) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf };
  const url = form.getAttribute("data-create"); // The field called "dataset" hides form.dataset.
  const response = await fetch(url, { method: "POST", body: new FormData(form), headers });
  if (!response.ok) throw new Error(refusal(response.status, response.headers.get("Content-Type"), await response.text()));
  const { pathname, search } = new URL(response.url);
  if (search) throw new Error("You have been logged out. Log in again in another tab, then retry.");
  form.elements.dataset.add(new Option(form.elements.name.value, pathname, false, true));
  form.dispatchEvent(new Event("change"));
}

export function keepInDataset(form, files) {
  const { dataset, name } = form.elements;
  const button = form.querySelector("button");
  const label = button.textContent;

  form.addEventListener("change", () => (name.disabled = name.closest("label").hidden = Boolean(dataset.value)));
  form.dispatchEvent(new Event("change"));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      if (!dataset.value) await create(form);
      const report = await upload(`${dataset.value}begin/`, chosenFiles(files), {}, ({ sent, total, offline }) => {
        button.textContent = offline ? "Reconnecting…" : `Uploading… ${Math.round((100 * sent) / (total || 1))}%`;
      });
      location.assign(report);
    } catch (error) {
      toast(error.message);
    }
    Object.assign(button, { disabled: false, textContent: label });
  });
}
