# The viewer's page and the game's, in real Chromium and under the JavaScript linters. Both need Node.js 20 and
# npm, and fetch their tools once. The browser is $CHROMIUM, or else the first found on PATH.

NODE_TOOLS := test/browser/node_modules/.bin
NODE_STAMP := test/browser/node_modules/.package-lock.json
PAGE_SCRIPTS := $(wildcard net/inspect/page/*.js tools/*/page/*.js test/browser/*.js test/checks/*.mjs)
PRETTIER := $(NODE_TOOLS)/prettier --config test/browser/prettier.json --log-level warn \
	$(PAGE_SCRIPTS) $(wildcard net/inspect/page/*.css net/inspect/page/*.html tools/*/page/*.css tools/*/page/*.html)

.PHONY: test-browser bench-browser lint-js format-js

test-browser: $(ASHLAR) web $(BUILD)/net/inspect/examples/watched$(EXE) $(NODE_STAMP)
	@BUILD='$(BUILD)' node --test --test-concurrency=2 --test-reporter=spec \
		$(sort $(wildcard test/browser/*.test.js))

bench-browser: $(ASHLAR) web $(NODE_STAMP)
	@BUILD='$(BUILD)' node --test --test-reporter=spec test/browser/frame.bench.js

lint-js: $(NODE_STAMP)
	@$(NODE_TOOLS)/eslint --config test/browser/eslint.config.js $(PAGE_SCRIPTS)
	@$(NODE_TOOLS)/tsc --project test/browser
	@$(PRETTIER) --check

format-js: $(NODE_STAMP)
	@$(PRETTIER) --write

$(NODE_STAMP): test/browser/package-lock.json
	@cd test/browser && npm ci --silent --ignore-scripts --no-audit --no-fund
