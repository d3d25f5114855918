# The ways into a game: the shared library, a drop of sources, an install, and the release files.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define ASH_VERSION "\(.*\)"/\1/p' ecs/ecs.h)
PUBLIC_HEADERS := ecs/ecs.h ecs/module.h $(filter-out %_private.h,$(sort $(wildcard sim/*/*.h net/*.h \
	net/sim/*.h) net/inspect/inspect.h))

DIST := $(BUILD)/dist
AMALGAM := $(DIST)/ashlar-ecs-$(VERSION)
TARBALL := $(DIST)/ashlar-$(VERSION).tar.gz
ROOT = $(DESTDIR)$(PREFIX)
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@LIBS@|$(SYSTEM_LIBS)|g'

# A release may add members to a struct, so the soname has the minor version too.
SONAME := libashlar.so.$(basename $(VERSION))

.PHONY: install dist drop

$(BUILD)/headers.i: $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	@$(CC) -std=c11 -E -P $(^:%=-include %) -x c /dev/null >$@

# The headers' inline functions as symbols, for languages that cannot read a header.
$(BUILD)/inline.o: $(BUILD)/headers.i
	@sed 's/^static inline/extern inline/' $< | $(CC) $(ALL_CFLAGS) -w -x c -c - -o $@

$(BUILD)/exports.map: tools/build/exports.sh $(BUILD)/headers.i $(LIBRARY) $(BUILD)/inline.o
	@sh $^ >$@

$(BUILD)/$(SONAME): $(LIBRARY) $(BUILD)/inline.o $(BUILD)/exports.map
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--whole-archive $(LIBRARY) -Wl,--no-whole-archive \
		-Wl,-soname,$(SONAME),--version-script,$(BUILD)/exports.map,-Bsymbolic-functions \
		$(BUILD)/inline.o $(LDLIBS) $(SYSTEM_LIBS) -o $@

$(BUILD)/libashlar.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

drop: $(LIBRARY)
	@sh tools/build/drop.sh $(BUILD)/drop '$(MODULES)' '$(PUBLIC_HEADERS)' $(BUILD)/obj \
		$(call objects_of,$(LIBRARY_SOURCES) $(PAGE_SOURCE))

install: $(LIBRARY) $(SHARED_LIBRARY) $(ASHLAR)
	@mkdir -p '$(ROOT)/bin' '$(ROOT)/lib/pkgconfig' '$(ROOT)/lib/cmake/ashlar'
	@install -m 755 $(ASHLAR) '$(ROOT)/bin'
	@install -m 644 $(LIBRARY) '$(ROOT)/lib'
ifdef SHARED_LIBRARY
	@install -m 755 $(BUILD)/$(SONAME) '$(ROOT)/lib'
	@ln -sf $(SONAME) '$(ROOT)/lib/libashlar.so'
endif
	@for header in $(PUBLIC_HEADERS); do \
		mkdir -p '$(ROOT)/include/ashlar/'$$(dirname $$header) && \
		install -m 644 $$header '$(ROOT)/include/ashlar/'$$header || exit 1; \
	done
	@$(FILL_IN) tools/build/ashlar.pc.in >'$(ROOT)/lib/pkgconfig/ashlar.pc'
	@for name in ashlarConfig ashlarConfigVersion; do \
		$(FILL_IN) tools/build/$$name.cmake.in >'$(ROOT)/lib/cmake/ashlar/'$$name.cmake || exit 1; \
	done
	@echo 'Installed in $(ROOT)'

$(AMALGAM)/ecs/ecs.c: tools/build/amalgamate.sh $(wildcard ecs/*.[ch])
	@mkdir -p $(@D)
	@cp ecs/ecs.h ecs/module.h $(@D)
	@sh tools/build/amalgamate.sh >$@

dist: $(AMALGAM)/ecs/ecs.c
	@rm -rf $(DIST)/ashlar-$(VERSION)
	@mkdir -p $(DIST)/ashlar-$(VERSION)
	@tar -c --exclude=node_modules Makefile README.md ecs sim net tools test bench \
		.ci .clang-format .clang-tidy .gitignore | tar -x -C $(DIST)/ashlar-$(VERSION)
	@tar -czf $(TARBALL) -C $(DIST) ashlar-$(VERSION)
	@rm -rf $(DIST)/ashlar-$(VERSION)
	@printf '%s\n' $(TARBALL) $(AMALGAM)/ecs/ecs.h $(AMALGAM)/ecs/ecs.c
