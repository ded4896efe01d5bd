import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  // Relative URLs follow the <base> that the server inserts, so one build serves any basePath.
  base: './',
  plugins: [react()],
  build: { outDir: '../dist/console-ui', emptyOutDir: true },
});
