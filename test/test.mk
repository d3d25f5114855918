# Each test/**/test_NAME.c is one cmocka program. The other C files in its folder, and those in
# test/support, are there for it to link. Tests run from the top of the checkout.

TEST_SOURCES := $(call sources_in,test,-name 'test_*.c' -not -path 'test/data/*')
DATA_TEST_SOURCES := $(call sources_in,test/data,-name 'test_*.c')
TEST_HELPER_SOURCES := $(call sources_in,test,-not -name 'test_*.c' -not -path 'test/fuzz/*' \
	-not -path 'test/checks/peers/*')
TEST_HELPERS := $(BUILD)/libtest.a

programs_of = $(patsubst %.c,$(BUILD)/%$(EXE),$(1))
TESTS := $(call programs_of,$(TEST_SOURCES))
DATA_TESTS := $(call programs_of,$(DATA_TEST_SOURCES))

DATA ?= ../shared/data
CMOCKA := $(BUILD)/cmocka.flags

.PHONY: test test-data

# `make test ONLY=test/ecs` runs one folder, or one program by the start of its path.
CHOSEN_TESTS = $(filter $(BUILD)/$(ONLY)%,$(TESTS))
test: $(CHOSEN_TESTS) $(ASHLAR) $(if $(ONLY),,$(EXAMPLES))
	@ASHLAR='$(ASHLAR)' sh test/run.sh $(BUILD) $(CHOSEN_TESTS) $(if $(ONLY),,$(EXAMPLES))

# Reads the real files in DATA, which are not part of the project.
test-data: $(DATA_TESTS) $(ASHLAR)
	@ASHLAR='$(ASHLAR)' ASHLAR_DATA='$(DATA)' sh test/run.sh $(BUILD) $(DATA_TESTS)

$(CMOCKA): test/cmocka.sh
	@mkdir -p $(@D)
	@CC='$(CC)' sh test/cmocka.sh $(BUILD) >$@

$(BUILD)/obj/test/%.o: test/%.c $(CMOCKA)
	@mkdir -p $(@D)
	@echo "  cc $<" >&2
	@$(CC) $(ALL_CFLAGS) $$(sed -n 1p $(CMOCKA)) -MMD -MP -c $< -o $@

$(TEST_HELPERS): $(call objects_of,$(TEST_HELPER_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(TESTS) $(DATA_TESTS): $(BUILD)/%$(EXE): $(BUILD)/obj/%.o $(TEST_HELPERS) $(TOOLS) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $$(sed -n 2p $(CMOCKA))
