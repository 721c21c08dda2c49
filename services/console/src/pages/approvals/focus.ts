import { type FocusEvent, type RefObject, useEffect, useRef } from "react";

const STOPS = "[data-focus-stop]";

/** Spread this on an element that can take the focus when a card goes. */
export const FOCUS_STOP = { "data-focus-stop": true, tabIndex: -1 };

interface FocusKeeper {
  ref: RefObject<HTMLDivElement | null>;
  onFocus(event: FocusEvent): void;
}

/** Props for a container. When the focused element in it goes, the focus moves to the stop that took its place. */
export function useFocusKeeper(): FocusKeeper {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef<{ element: Element; earlier: HTMLElement[] }>(undefined);
  const stops = (): HTMLElement[] => [...(ref.current?.querySelectorAll<HTMLElement>(STOPS) ?? [])];
  useEffect(() => {
    const { element, earlier = [] } = last.current ?? {};
    if (!element || element.isConnected) return;
    last.current = undefined;
    if (document.activeElement !== document.body) return;
    const all = stops();
    (all.find((stop) => !earlier.includes(stop)) ?? all.at(-1))?.focus();
  });
  function onFocus({ target }: FocusEvent): void {
    const all = stops();
    const place = all.findIndex((stop) => stop.contains(target));
    last.current = { element: target, earlier: all.slice(0, Math.max(place, 0)) };
  }
  return { ref, onFocus };
}
