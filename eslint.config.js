import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", "bindings/js/types/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["bindings/js/src/**", "crates/sightline-net/src/inspector/page/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["bindings/js/test/**", "scripts/*.js"], languageOptions: { globals: globals.node } },
  {
    // The report joins these into one script, so they share their top-level names.
    files: ["crates/sightline-cli/src/report/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
  },
  { files: ["crates/sightline-cli/src/demo/page/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["crates/sightline-cli/tests/browser/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
