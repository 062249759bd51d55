import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target", "bindings/web/package/{core,embedded}.js"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "AwaitExpression:not(:function AwaitExpression)",
          message: "In Safari before 27, overlapping imports of a module with top-level await fail.",
        },
      ],
    },
  },
];
