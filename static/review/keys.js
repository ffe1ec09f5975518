// Keys are declared on the controls that they work, as `data-key="b"`, and the list behind ? is made from those.

const NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/** Whether a key belongs to a field or to an open dialog, wherever the focus is. */
export const typing = ({ target }) =>
  Boolean(document.querySelector("dialog[open]") || target.matches?.("textarea, select, input:not([type=range], [type=checkbox])"));

function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const command = ctrlKey || metaKey;
  const letter = key.length === 1;
  const shift = shiftKey && (command || !letter);
  // AltGr arrives as Ctrl and Alt, and many keyboards need it for brackets.
  if (altKey) return letter && /[[\]]/.test(key) ? key : "";
  return `${command ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${letter ? key.toLowerCase() : key}`;
}

const keysOf = (control) => (control.dataset.key ?? control.dataset.hold).split(" ");

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || !event.key) return;
  if (typing(event)) {
    if (event.key === "Escape" && !document.querySelector("dialog[open]")) event.target.blur();
    return;
  }
  if (event.key === "Enter" && event.target.matches("a, button, summary") && event.target.checkVisibility()) return;
  if (event.key.startsWith("Arrow") && event.target.matches("input, .scroll")) return;
  const name = nameOf(event);
  const control = [...document.querySelectorAll("[data-key]")].find((each) => keysOf(each).includes(name));
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else if (!(event.repeat && "once" in control.dataset)) control.click();
});

// A control that was clicked would keep the focus, and take the next Enter or arrow for itself.
addEventListener("pointerup", ({ target }) => {
  const control = target.closest?.("button, input[type=range]");
  if (control && !control.closest("dialog")) setTimeout(() => control.blur());
});

// Stepping through cases leaves one entry in the history, so that Back returns to the list.
addEventListener("click", (event) => {
  const link = event.target.closest("a[data-replace]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.replace(link.href);
});

export function listKeys(list) {
  const rows = [...document.querySelectorAll("[data-key], [data-hold]")].map((control) => {
    const [row, term, key, meaning] = ["div", "dt", "kbd", "dd"].map((tag) => document.createElement(tag));
    const [name] = keysOf(control);
    key.textContent = NAMES[name] ?? name.replace(/\b[a-z]$/, (letter) => letter.toUpperCase());
    meaning.textContent = control.dataset.help ?? control.ariaLabel ?? control.firstChild.textContent.trim();
    control.title ||= `${meaning.textContent} (${key.textContent})`;
    term.append(key);
    row.append(term, meaning);
    return row;
  });
  list.prepend(...rows);
}
