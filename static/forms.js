// How every form behaves. This is a classic script in the head, so it is listening before any field exists.

document.addEventListener("change", ({ target }) => target.closest("form[data-submit-on-change]")?.requestSubmit());
