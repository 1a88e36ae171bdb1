import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // A proxy may serve the UI under any path prefix.
  logLevel: "warn",
  build: {
    outDir: "../lineway/api/ui",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The Content-Security-Policy allows no data: URL.
    chunkSizeWarningLimit: 800,
    license: { fileName: "licenses.md" },
    // "use client" means nothing without a server that renders.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/api": process.env.LINEWAY_URL ?? "http://127.0.0.1:8585" } },
});
