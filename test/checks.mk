# The checks beyond `make test`. Each script in test/checks says what it holds to.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 60
SEEDS ?= 20

C_FILES = $(sort $(shell find ecs sim net tools test bench -name '*.[ch]' -not -path '*/node_modules/*'))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(call sources_in,test/fuzz,-name 'fuzz_$(TARGET_NAME)*.c'))
CHECK = BUILD='$(BUILD)' MAKE='$(MAKE)' JOBS='$(JOBS)' PUBLIC_HEADERS='$(PUBLIC_HEADERS)' sh test/checks

.PHONY: test-allocations test-missions test-peers
.PHONY: test-sanitize test-threads test-games test-addresses test-platforms test-cross test-amalgam test-package \
	check-structure check-manuals api format lint-format lint-tidy coverage fuzz run-fuzzers

test-sanitize:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' test

test-threads: $(ASHLAR)
	@$(CHECK)/threads.sh

test-allocations: $(BUILD)/test/tools/test_memory
	@EVERY_ALLOCATION=1 sh test/run.sh $(BUILD) $<

# The sample missions on that many seeds, and six times as many random ones.
test-missions: $(BUILD)/test/tools/test_missions $(BUILD)/test/sim/rules/test_one_world
	@SEEDS=$(SEEDS) sh test/run.sh $(BUILD) $^

# Against other people's libraries, which only this needs.
test-peers: $(BUILD)/obj/net/examples/hosted/ode_ball.o $(LIBRARY) $(ASHLAR)
	@$(CC) $(CFLAGS) $< $(LIBRARY) -lode -lm -o $(BUILD)/ode_ball && $(BUILD)/ode_ball
	@$(CC) $(ALL_CFLAGS) test/checks/peers/sodium.c $(LIBRARY) -lsodium -lm -o $(BUILD)/sodium && $(BUILD)/sodium
	@$(CHECK)/metrics.sh

test-games: $(ASHLAR)
	@$(CHECK)/games.sh

test-addresses: $(ASHLAR)
	@$(CHECK)/addresses.sh

test-platforms: $(ASHLAR)
	@$(CHECK)/platforms.sh

test-cross: $(ASHLAR)
	@$(CHECK)/cross.sh

# The tests of ecs/, against the one C file that `make dist` writes.
AMALGAM_TESTS := $(patsubst $(BUILD)/test/ecs/%,$(BUILD)/amalgam/%,$(filter $(BUILD)/test/ecs/%,$(TESTS)))

$(BUILD)/amalgam/ecs.o: $(AMALGAM)/ecs/ecs.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(WARNINGS) $(CFLAGS) -c $< -o $@

$(AMALGAM_TESTS): $(BUILD)/amalgam/%: $(BUILD)/obj/test/ecs/%.o $(BUILD)/amalgam/ecs.o $(TEST_HELPERS)
	@$(LINK) $$(sed -n 2p $(CMOCKA))

test-amalgam: $(AMALGAM_TESTS)
	@sh test/run.sh $(BUILD) $(AMALGAM_TESTS)

test-package: dist $(SHARED_LIBRARY)
	@TARBALL='$(TARBALL)' $(CHECK)/package.sh

check-structure: $(ASHLAR)
	@$(CHECK)/structure.sh

check-manuals: $(LIBRARY) $(ASHLAR)
	@$(CHECK)/manuals.sh
	@$(CHECK)/commands.sh

# Lists the public declarations again, after some were added.
api:
	@$(CHECK)/api.sh >test/checks/api.txt

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-tidy: $(CMOCKA)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 4 sh -c \
		'clang-tidy --quiet "$$@" -- -std=c11 -I. $$(sed -n 1p $(CMOCKA)) 2>/dev/null' tidy

coverage:
	@$(CHECK)/coverage.sh

# `make fuzz FUZZ_SECONDS=300 TARGET_NAME=vox` runs one target for longer.
fuzz:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' run-fuzzers

$(FUZZERS): $(BUILD)/%: %.c $(TOOLS) $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $^ $(SYSTEM_LIBS) -o $@

run-fuzzers: $(FUZZERS)
	@printf '%s\n' $(FUZZERS) | xargs -P $(JOBS) -n 1 sh test/checks/fuzz.sh $(FUZZ_SECONDS)
