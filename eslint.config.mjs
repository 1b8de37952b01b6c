import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "fuzz/target/", ".venv/", "models/training/work/"] },
  js.configs.recommended,
  {
    // The probe's parts are joined into one scope, so names that cross files are left to the type checker.
    files: ["src/**/*.js", "models/**/*.js", "evals/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }], eqeqeq: "error" },
  },
  { files: ["src/**/*.js"], rules: { "no-nested-ternary": "error" } },
];
