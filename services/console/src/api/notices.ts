import { createStore } from "./store.ts";

const MAX_NOTICES = 5;

/** Warnings that stay on every page until they are dismissed. */
export const notices = createStore<string[]>([]);

export function showNotice(text: string): void {
  notices.set((all) => [...all.filter((other) => other !== text), text].slice(-MAX_NOTICES));
}

export function dismissNotice(text: string): void {
  notices.set((all) => all.filter((other) => other !== text));
}
