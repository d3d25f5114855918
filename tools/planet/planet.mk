# Builds the page of `ashlar view planet` into the command.

PLANET_PAGE_SOURCE := $(BUILD)/planet_page.c

$(PLANET_PAGE_SOURCE): tools/build/embed.sh $(call embeddable,tools/planet/page)
	@mkdir -p $(@D)
	@sh $< planet_page tools/planet/page >$@

$(TOOLS): $(call objects_of,$(PLANET_PAGE_SOURCE))
