// For api/web and clients/typescript. scripts/lint puts the pinned packages on NODE_PATH.
const js = require("@eslint/js");
const typescript = require("typescript-eslint");

module.exports = [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's names, and checks them.
      "no-undef": "off",
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      // The content security policy refuses these, but only once the line runs.
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  ...typescript.configs.strict.map((config) => ({ ...config, files: ["**/*.ts"] })),
  {
    // No tsc reads these.
    files: ["clients/typescript/tests/*.js"],
    languageOptions: {
      globals: { AbortController: false, console: false, fetch: false, performance: false, process: false },
    },
    rules: { "no-undef": "error" },
  },
];
