import "@mantine/core/styles.css";
import "./styles.css";
import { MantineProvider } from "@mantine/core";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queries } from "./api/client.ts";
import { useHashPath } from "./api/url-state.ts";
import { App } from "./app.tsx";
import { ignoreRepeatedActivation } from "./components/single-activation.ts";
import { colours, theme } from "./theme.ts";

ignoreRepeatedActivation();
createRoot(document.getElementById("root") ?? document.body).render(
  <MantineProvider theme={theme} cssVariablesResolver={colours} defaultColorScheme="auto">
    <QueryClientProvider client={queries}>
      <Router hook={useHashPath}>
        <App />
      </Router>
    </QueryClientProvider>
  </MantineProvider>,
);
