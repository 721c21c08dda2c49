import "@mantine/core/styles.css";
import "./styles.css";
import { MantineProvider } from "@mantine/core";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { useHashLocation } from "wouter/use-hash-location";
import { queries } from "./api/client.ts";
import { App } from "./app.tsx";
import { colours, theme } from "./theme.ts";

// Routes are in the URL's fragment, so that they need nothing of the gateway or its path prefix.
createRoot(document.getElementById("root") ?? document.body).render(
  <MantineProvider theme={theme} cssVariablesResolver={colours} defaultColorScheme="auto">
    <QueryClientProvider client={queries}>
      <Router hook={useHashLocation}>
        <App />
      </Router>
    </QueryClientProvider>
  </MantineProvider>,
);
