// Typing through an input method, as for Chinese, Japanese or Korean.

/** Whether the input method takes this key. Safari tells only by the old code. @param {KeyboardEvent} event */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/**
 * Keeps the Enter that ends a composition from submitting a form, and the Escape that drops one from
 * closing a dialog.
 * @param {HTMLElement} element
 */
export function spareComposition(element) {
  element.addEventListener("keydown", (event) => {
    if (isComposing(event) && ["Enter", "Escape"].includes(event.key)) event.preventDefault();
  });
}
