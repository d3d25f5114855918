# Builds the libraries, the command and the benchmark into $(BUILD). Honours CC, CFLAGS and BUILD.
# Each folder's own targets are in its *.mk files.

BUILD ?= build
CFLAGS ?= -O2 -DNDEBUG
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wformat=2 -Wundef -Wwrite-strings

# Last, so that no CFLAGS can undo what determinism needs.
ALL_CFLAGS = -std=c11 $(WARNINGS) $(PIC) -I. $(CPPFLAGS) $(CFLAGS) -ffp-contract=off

TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
ifneq ($(findstring mingw,$(TARGET)),)
EXE := .exe
SYSTEM_LIBS := -lws2_32 -lbcrypt
else ifneq ($(findstring wasi,$(TARGET)),)
SYSTEM_LIBS := -lm -Wl,-z,stack-size=1048576
else ifneq ($(findstring apple,$(TARGET))$(findstring macos,$(TARGET)),)
SYSTEM_LIBS := -lm -pthread
else
SYSTEM_LIBS := -lm -pthread
SHARED_LIBRARY := $(BUILD)/libashlar.so

# So that the archive links into a plug-in. The second flag keeps the inlining that the first forbids.
PIC := -fPIC -fno-semantic-interposition
endif

sources_in = $(sort $(shell find $(1) -name '*.c' $(2) 2>/dev/null))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) $(SYSTEM_LIBS) -o $@

LIBRARY := $(BUILD)/libashlar.a
LIBRARY_SOURCES := $(call sources_in,ecs sim net,-not -path '*/examples/*')

# All of the command but main, for the tests and benchmarks that play the sample games.
TOOLS := $(BUILD)/libtools.a
TOOL_SOURCES := $(call sources_in,tools,-not -name main.c -not -name web.c -not -path '*/examples/*' \
	-not -path 'tools/build/*')

ASHLAR := $(BUILD)/ashlar$(EXE)
BENCH := $(BUILD)/bench$(EXE)
BENCH_SOURCES := $(call sources_in,bench,-not -path 'bench/peers/*')

# The example of hot reload is a host and a library, which test/checks/package.sh builds.
EXAMPLE_SOURCES := $(call sources_in,ecs sim net tools,-path '*/examples/*' -not -path '*/reload/*' \
                     -not -path '*/hosted/*')
EXAMPLES := $(patsubst %.c,$(BUILD)/%$(EXE),$(EXAMPLE_SOURCES))

.PHONY: all run examples clean
.DELETE_ON_ERROR:

all: $(LIBRARY) $(SHARED_LIBRARY) $(ASHLAR) $(BENCH)

run: $(ASHLAR)
	@$(ASHLAR) run siege

examples: $(EXAMPLES)

clean:
	rm -rf $(BUILD)

include tools/build/embed.mk tools/build/package.mk tools/play/play.mk tools/planet/planet.mk
include test/test.mk test/browser.mk test/checks.mk bench/bench.mk

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  cc $<" >&2
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(call objects_of,$(LIBRARY_SOURCES))
$(TOOLS): $(call objects_of,$(TOOL_SOURCES))
$(LIBRARY) $(TOOLS):
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

$(ASHLAR): $(call objects_of,tools/commands/main.c) $(TOOLS) $(LIBRARY)
	@$(LINK)

$(BENCH): $(call objects_of,$(BENCH_SOURCES)) $(TOOLS) $(LIBRARY)
	@$(LINK)

$(EXAMPLES): $(BUILD)/%$(EXE): $(BUILD)/obj/%.o $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
