# The game that a person plays: natively, and as a static site with the game as WebAssembly.

PLAY_PAGE_SOURCE := $(BUILD)/play_page.c
WEB := $(BUILD)/web
WEB_CC ?= clang
WEB_FLAGS := --target=wasm32-wasi -O2 -DNDEBUG
WEB_EXPORTS := web_request web_answer web_reply_size web_poll

# All of the library and the samples, but for what calls a system. The linker keeps what is used.
WEB_SOURCES := $(filter-out %_os.c net/http/% net/secure/% net/sim/agones.c net/transport/websocket.c,$(LIBRARY_SOURCES)) \
	$(filter sim/%_os.c tools/games/% tools/play/%,$(LIBRARY_SOURCES) $(TOOL_SOURCES)) \
	tools/commands/match.c tools/commands/sniff.c tools/play/web.c $(GAME_FILES_SOURCE)
WEB_OBJECTS := $(patsubst %.c,$(BUILD)/wasm/%.o,$(WEB_SOURCES))

.PHONY: play web web-toolchain

play: $(ASHLAR)
	@$(ASHLAR) play

$(PLAY_PAGE_SOURCE): tools/build/embed.sh $(call embeddable,tools/play/page)
	@mkdir -p $(@D)
	@sh $< play_page tools/play/page >$@

$(TOOLS): $(call objects_of,$(PLAY_PAGE_SOURCE))

# The site keeps the checkout's paths, since the page's modules import the viewer's by them.
web: $(BUILD)/wasm/ashlar.wasm
	@rm -rf $(WEB) && mkdir -p $(WEB)/tools/play/page $(WEB)/net/inspect/page
	@cp $< tools/play/page/index.html $(WEB)
	@cp tools/play/page/*.js tools/play/page/*.css $(WEB)/tools/play/page
	@cp net/inspect/page/*.js $(WEB)/net/inspect/page
	@echo "Serve $(WEB) with any web server, such as: python3 -m http.server -b 127.0.0.1 -d $(WEB)"

web-toolchain:
	@mkdir -p $(BUILD)/wasm
	@echo 'int main(void) { return 0; }' | \
		$(WEB_CC) $(WEB_FLAGS) -x c - -o $(BUILD)/wasm/probe.wasm 2>/dev/null || { \
		echo "make web needs clang for wasm32-wasi. On Debian:" >&2; \
		echo "    apt-get install clang lld wasi-libc libclang-rt-14-dev-wasm32" >&2; \
		echo "Elsewhere, install wasi-sdk, and give its clang as WEB_CC." >&2; exit 1; }

$(BUILD)/wasm/%.o: %.c | web-toolchain
	@mkdir -p $(@D)
	@echo "  cc $<" >&2
	@$(WEB_CC) -std=c11 $(WARNINGS) -I. $(WEB_FLAGS) -ffp-contract=off -MMD -MP -c $< -o $@

$(BUILD)/wasm/ashlar.wasm: $(WEB_OBJECTS)
	@$(WEB_CC) $(WEB_FLAGS) -mexec-model=reactor $^ -lm -o $@ -Wl,-z,stack-size=1048576 \
		-Wl,--strip-all,--import-undefined $(WEB_EXPORTS:%=-Wl,--export=%)

-include $(WEB_OBJECTS:.o=.d)
