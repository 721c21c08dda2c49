import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "teal",
  primaryShade: 9,
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  fontFamily: "system-ui, sans-serif",
  headings: {
    fontWeight: "650",
    sizes: { h1: { fontSize: "1.5rem" }, h2: { fontSize: "1.05rem" }, h3: { fontSize: "0.95rem" } },
  },
  components: {
    Modal: { defaultProps: { closeButtonProps: { "aria-label": "Close" }, size: "lg" } },
    Drawer: { defaultProps: { closeButtonProps: { "aria-label": "Close" }, position: "right", size: "xl" } },
    Paper: { defaultProps: { withBorder: true } },
  },
});

const FILLED = {
  "--mantine-color-teal-filled-hover": "#066649",
  "--mantine-color-red-filled": "#c92a2a",
  "--mantine-color-red-filled-hover": "#a61e1e",
};

/** Mantine's own greys and reds are too faint for small text. */
export const colours: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...FILLED,
    "--mantine-color-dimmed": "#59616b",
    "--mantine-color-placeholder": "#6b737c",
    "--mantine-color-error": "#c92a2a",
    "--mantine-color-anchor": "#06704f",
    "--mantine-color-teal-light": "#e0f5ee",
    "--mantine-color-teal-light-hover": "#d0efe4",
    "--mantine-color-teal-light-color": "#055c41",
  },
  dark: {
    ...FILLED,
    "--mantine-color-dimmed": "#a9adb3",
    "--mantine-color-placeholder": "#a0a4aa",
    "--mantine-color-error": "#ff8787",
    "--mantine-color-text": "#e4e5e7",
  },
});
