# Builds the inspector's page into the library, and the sample games' files into the command.
# `make page` leaves the page's C file for a host that compiles Ashlar's sources by itself.

PAGE_SOURCE := $(BUILD)/viewer_page.c
GAME_FILES_SOURCE := $(BUILD)/embedded_files.c

.PHONY: page
page: $(PAGE_SOURCE)

# Folders are listed too, because removing or renaming a file changes only its folder's time.
embeddable = $(shell find $(1) ! -name '*.[ch]' ! -name '.*')

$(PAGE_SOURCE): tools/build/embed.sh $(call embeddable,net/inspect/page)
	@mkdir -p $(@D)
	@sh $< ash_viewer_page net/inspect/page >$@

$(GAME_FILES_SOURCE): tools/build/embed.sh $(call embeddable,tools/games)
	@mkdir -p $(@D)
	@sh $< embedded_files tools/games >$@

$(LIBRARY): $(call objects_of,$(PAGE_SOURCE))
$(TOOLS): $(call objects_of,$(GAME_FILES_SOURCE))
