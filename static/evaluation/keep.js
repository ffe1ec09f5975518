// "Keep these photos": send each, with its outline, to the chosen dataset or to a new one, and go there.

import { failure, posting, toast } from "../site.js";
import { LOGGED_OUT, send } from "./card.js";

/** Make the dataset, and choose it in the menu, so that a second attempt does not make another. */
async function create(form) {
  const url = form.getAttribute("data-create"); // The field called "dataset" hides form.dataset.
  const response = await fetch(url, posting(new FormData(form)));
  if (!response.ok) throw await failure(response);
  const { pathname, search } = new URL(response.url);
  if (search) throw new Error(LOGGED_OUT);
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
