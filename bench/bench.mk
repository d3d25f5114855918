# Running the benchmark, beside plain arrays and, on request, EnTT and Bullet. The peers need glibc.

PEER_FLAGS := -O2 -DNDEBUG
ARRAYS := $(if $(findstring linux-gnu,$(TARGET)),$(BUILD)/peers/arrays)
ENTT := $(addprefix $(BUILD)/peers/,entt entt_games entt_ops)
BULLET := $(BUILD)/peers/bullet
RUN_BENCH = $(BENCH) $(if $(MAPS),--maps '$(MAPS)') $(addprefix --peer ,$(filter-out $(BENCH),$^))

.PHONY: bench bench-peers

bench: $(BENCH) $(ARRAYS)
	@$(RUN_BENCH)

bench-peers: $(BENCH) $(ARRAYS) $(ENTT) $(BULLET)
	@$(RUN_BENCH)

$(BUILD)/peers/arrays: bench/peers/arrays.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(PEER_FLAGS) $< -o $@

$(ENTT): $(BUILD)/peers/%: bench/peers/%.cpp
	@test -n '$(ENTT_INCLUDE)' || { echo 'Give ENTT_INCLUDE=DIR, the folder that holds entt/ (3.16).' >&2; exit 2; }
	@mkdir -p $(@D)
	@$(CXX) -std=c++17 $(PEER_FLAGS) -I'$(ENTT_INCLUDE)' $< -o $@

$(BULLET): bench/peers/bullet.cpp
	@pkg-config --exists bullet || { echo 'Install Bullet 3.24, such as libbullet-dev.' >&2; exit 2; }
	@mkdir -p $(@D)
	@$(CXX) -std=c++17 $(PEER_FLAGS) $< $$(pkg-config --cflags --libs bullet) -o $@
