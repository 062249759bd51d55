import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target", "bindings/web/package/{core,embedded}.js"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
