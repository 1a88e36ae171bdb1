import "@xyflow/react/dist/base.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/controls.css";
import "./styles/table.css";
import "./styles/shell.css";
import "./styles/pages.css";
import "./styles/graph.css";
import "./styles/panel.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/client";
import { takeStoredToken, takeTokenFromLink } from "./api/session";
import { App } from "./shell/App";
import { applyTheme } from "./shell/theme";

applyTheme();
addEventListener("hashchange", takeTokenFromLink);
await takeStoredToken();
await takeTokenFromLink();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
