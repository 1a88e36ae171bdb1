import "@xyflow/react/dist/base.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/graph.css";
import "./styles/panel.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/client";
import { takeTokenFromLink } from "./api/session";
import { App } from "./shell/App";
import { applyTheme } from "./shell/theme";

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
// Replies that were cached for one token must not be shown to the next.
addEventListener("storage", (event) => event.key !== "lineway.theme" && cache.clear());
applyTheme();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
