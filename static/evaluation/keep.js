// "Keep these photos": send each, with its outline, to the chosen dataset or to a new one, and go there.

import { refusal, toast } from "../site.js";
import { send } from "./card.js";

/** Make the dataset, and choose it in the menu, so that a second attempt does not make another. */
async function create(form) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf };
  const url = form.getAttribute("data-create"); // The field called "dataset" hides form.dataset.
  const response = await fetch(url, { method: "POST", body: new FormData(form), headers });
  if (!response.ok) throw new Error(refusal(response.status, response.headers.get("Content-Type"), await response.text()));
  const { pathname, search } = new URL(response.url);
  if (search) throw new Error("You have been logged out. Log in again in another tab, then retry.");
  form.elements.dataset.add(new Option(form.elements.name.value, pathname.match(/\d+/)[0], false, true));
  form.dispatchEvent(new Event("change"));
}

/** `outlined()` resolves to the cards to keep. Sending one again changes nothing, so a failure can be retried. */
export function keepInDataset(form, outlined) {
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
      const cards = await outlined(), url = form.getAttribute("data-keep").replace("/0/", `/${dataset.value}/`);
      let answer;
      for (const [index, card] of cards.entries()) {
        button.textContent = `Keeping ${index + 1} of ${cards.length}…`;
        answer = await (await send(url, await card.fields())).json();
      }
      if (answer) location.assign(answer.dataset);
    } catch (error) {
      toast(error.message);
    }
    Object.assign(button, { disabled: false, textContent: label });
  });
}
