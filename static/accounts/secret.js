// Copy a link or token that is shown once.

const [field, button] = document.querySelector(".secret").children;

field.select();
button.hidden = !navigator.clipboard; // Browsers offer it over HTTPS and on localhost only.
button.addEventListener("click", async () => {
  await navigator.clipboard.writeText(field.value);
  button.textContent = "Copied";
});
