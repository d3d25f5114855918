# Builds the sample games' assets into the command: see tools/embedded.h.

EMBEDDED_FILES := $(sort $(shell find tools/games -type f -not -name '*.[ch]' \
	-not -name '*.md' -not -name '*.png' -not -name '.*' -not -name '*~'))
EMBEDDED_OBJECTS := $(BUILD)/obj/embedded_files.o

# The folders are listed because removing or renaming a file changes only its folder's time.
$(BUILD)/embedded_files.c: tools/embed.sh $(EMBEDDED_FILES) \
		$(shell find tools/games -type d)
	@mkdir -p $(@D)
	@sh tools/embed.sh $(EMBEDDED_FILES) >$@

$(EMBEDDED_OBJECTS): $(BUILD)/embedded_files.c tools/embedded.h
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) -c $< -o $@
