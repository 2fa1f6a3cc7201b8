root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020, sourceType: module}
rules:
  eqeqeq: error
  max-len: [error, 120]
  no-eval: error
  no-shadow: error
  no-undef: "off" # The type checker knows the browser's names better.
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
  # What the server sends must stay text.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
    - {object: document, property: write}
