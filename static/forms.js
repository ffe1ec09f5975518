// How every form behaves. This is a classic script in the head, so it is listening before any field exists.

const FILTERS = "form[data-submit-on-change]";

// The address is the view: a filter applies as it changes, and Back shows the menus as that address has them.

document.addEventListener("change", ({ target }) => target.form?.matches(FILTERS) && target.form.requestSubmit());

addEventListener("pageshow", ({ persisted }) => {
  for (const form of persisted ? document.querySelectorAll(FILTERS) : []) form.reset();
});

// Otherwise Back would fill in the choice that led away from the page.
addEventListener("submit", ({ target }) => target.matches(FILTERS) && target.setAttribute("autocomplete", "off"));

// A link that is clicked straight after typing follows what was typed.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("main a[href]");
  if (link?.origin !== location.origin) return;
  for (const field of document.querySelectorAll(`${FILTERS} input:is([type=search], [type=text], [type=number])`)) {
    if (field.value === field.defaultValue) continue;
    const query = new URLSearchParams(link.search);
    query.delete(field.name, field.defaultValue);
    query.append(field.name, field.value);
    link.search = query;
  }
}, true);

// Where a filter applies without a new page, its folded line is kept true here.
document.addEventListener("change", ({ target }) => {
  const fold = target.closest(".filters");
  if (!fold || target.form.matches(FILTERS)) return;
  const chosen = [...fold.querySelectorAll("select, input")].map(({ value }) => value).filter(Boolean);
  fold.querySelector(".applied").textContent = chosen.join(", ") || "all cases";
});

// Enter in a filter's field narrows the cases; it does not start the work that the form is for.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[method=post] :is([type=search], .filters input)")) event.preventDefault();
  if (event.key === "Escape") event.target.closest("details.menu")?.removeAttribute("open");
});

// Changing a choice's settings chooses it.
document.addEventListener("input", ({ target }) => {
  const box = target.closest(".choices details")?.closest(".card").querySelector("[type=checkbox]");
  if (box) box.checked = true;
});

// A form acts once, however often its button is pressed.

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  const question = event.submitter?.getAttribute("data-confirm");
  if (question && !confirm(question)) return event.preventDefault();
  form.ariaBusy = "true";
});

addEventListener("pageshow", ({ persisted }) => {
  for (const form of persisted ? document.querySelectorAll("form[aria-busy]") : []) form.ariaBusy = null;
});

// A browser cannot point at a bad value that is folded away.
document.addEventListener("invalid", ({ target }) => {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}, true);

// A refused form comes back as it was typed, with the cause beside it.

document.addEventListener("DOMContentLoaded", () => {
  const refused = document.getElementById("refused-form");
  if (!refused) return;
  const { action, typed } = JSON.parse(refused.textContent);
  const fields = (form) => [...form.elements].filter(({ name }) => name && name !== "csrfmiddlewaretoken");
  const sentIt = (form) =>
    new URL(form.getAttribute("action") ?? "", location).pathname === action &&
    fields(form).every(({ type, name, value }) => type !== "hidden" || typed[name]?.includes(value)) &&
    fields(form).every(({ required, type, name }) => !required || type === "file" || name in typed);
  const form = [...document.querySelectorAll("form[method=post]")].find(sentIt);
  if (!form) return;
  const editable = fields(form).filter(({ type }) => !["hidden", "file", "submit", "password"].includes(type));
  for (const field of editable) {
    if (["checkbox", "radio"].includes(field.type)) field.checked = typed[field.name]?.includes(field.value);
    else if (field.name in typed) field.value = typed[field.name].shift();
  }
  const cause = document.querySelector("main .notice.error[role=status]");
  Object.assign(cause, { id: "refusal", role: "alert" });
  form.append(cause);
  form.closest("details")?.setAttribute("open", "");
  editable[0]?.setAttribute("aria-describedby", cause.id);
  editable[0]?.focus({ preventScroll: true });
  cause.scrollIntoView({ block: "nearest" });
});
