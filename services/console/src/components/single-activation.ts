/**
 * Makes a double click, or a key that is held down, act once. By the second click another button may lie under
 * the pointer, as when a card has gone or a label has flipped. A button with `data-repeats` is exempt.
 */
export function ignoreRepeatedActivation(): void {
  function ignoreIf(isRepeat: boolean, event: Event): void {
    const { target } = event;
    if (!isRepeat || !(target instanceof Element) || !target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => ignoreIf(event.detail > 1, event), true);
  addEventListener("keydown", (event) => ignoreIf(event.repeat && event.key === "Enter", event), true);
}
