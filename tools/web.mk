# Builds the viewer's page into the library as ash_viewer_page, so that any host can serve it.
# `make page` leaves the C file for a host that compiles Ashlar's sources by itself.

PAGE_FILES := $(sort $(wildcard tools/web/*.html tools/web/*.css tools/web/*.js))
PAGE_SOURCE := $(BUILD)/viewer_page.c

.PHONY: page
page: $(PAGE_SOURCE)

$(PAGE_SOURCE): tools/embed.sh tools/web $(PAGE_FILES)
	@mkdir -p $(@D)
	@sh tools/embed.sh $(PAGE_FILES) | sed -e 's|tools/embedded.h|net/inspect/inspect.h|' \
		-e 's|embedded_file embedded_files|ash_page_file ash_viewer_page|' \
		-e 's|"tools/web/|"|' >$@

$(BUILD)/obj/viewer_page.o: $(PAGE_SOURCE) net/inspect/inspect.h
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) -c $< -o $@

$(LIBRARY): $(BUILD)/obj/viewer_page.o
