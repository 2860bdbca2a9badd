import preact from "@preact/preset-vite";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that a proxy can serve the daemon under any path.
  base: "./",
  plugins: [preact()],
  // The Content-Security-Policy allows no data: URL.
  build: { outDir: "../dist/web", emptyOutDir: true, assetsInlineLimit: 0 },
});
