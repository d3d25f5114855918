// Paths are from the top of the checkout, where `make lint-js` runs.
import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    rules: {
      curly: 'error',
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => {
          return { property, message: 'Text must stay text: use h() from dom.js.' };
        }),
      ],
    },
  },
  {
    files: ['net/inspect/page/*.js', 'tools/*/page/*.js'],
    languageOptions: { globals: globals.browser },
  },
  { files: ['test/checks/*.mjs'], languageOptions: { globals: globals.node } },
  {
    files: ['test/browser/*.js'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
