/* site.c: the true surface, sampled into a frame that touches the planet at one point. The heights
 * are kept from the next tick on. Until then each is worked out when asked for, to the same bits.
 */
#include "sim/planet/planet/surface.h"

enum { MAX_CELLS = 1024 };
enum { SITE, HEIGHTS }; /* In a ground's data. */

ASH_DEFINE(ash_planet_site, ASH_RESOURCE | ASH_REPLICATED);

typedef struct samples {
    uint64_t revision; /* Of the ground that the heights are of. */
    ASH_LIST(float) heights;
} samples;

typedef struct place {
    ash_planet planet;
    ash_site_axes axes;
} place;

static float cell_size_of(const ash_planet_site *site) {
    return site->cell_size == 0 ? 2 : site->cell_size;
}

static float cells_of(const ash_planet_site *site) {
    return ceilf((site->size == 0 ? 512 : site->size) / cell_size_of(site));
}

static ash_status check_site(const ash_planet_site *site, ash_planet *planet, ash_error *err) {
    const ash_planet_desc desc = {site->radius, site->seed, site->relief, site->feature_size,
                                  .roughness = site->roughness};
    ASH_TRY(ash__planet_init(planet, &desc, err));

    if (!(fabsf(site->latitude) <= 90 && fabsf(site->longitude) <= 360)) {
        return ash_fail(err, ASH_INVALID,
                        "a site's latitude is from -90 to 90, and its longitude from -360 to 360");
    }

    const float cells = cells_of(site);
    return site->cell_size >= 0 && cells >= 2 && cells <= (float)MAX_CELLS &&
                   cells * cell_size_of(site) <= site->radius / 2
               ? ASH_OK
               : ash_fail(err, ASH_INVALID,
                          "a site is %g m across, in cells of %g m: it must be 2 to %d cells, and "
                          "at most half of the radius",
                          cells * cell_size_of(site), cell_size_of(site), MAX_CELLS);
}

static ash_status find_place(const ash_planet_site *site, place *found, ash_error *err) {
    ASH_TRY(check_site(site, &found->planet, err));

    const float latitude = site->latitude * (ASH_PI / 180);
    const float longitude = site->longitude * (ASH_PI / 180);
    const ash_dvec3 east = ash__unit((ash_dvec3){-ash_sin(longitude), ash_cos(longitude), 0});
    const double level = ash_cos(latitude);
    const ash_dvec3 up = ash__unit((ash_dvec3){east.y * level, -east.x * level, ash_sin(latitude)});
    const ash_dvec3 north = {-up.z * east.y, up.z * east.x, up.x * east.y - up.y * east.x};

    const double radius = site->radius + ash__surface_at(&found->planet, up, NULL);
    found->axes = (ash_site_axes){ash__scaled(up, radius), east, north, up};
    return ASH_OK;
}

ash_status ash_planet_site_axes(const ash_planet_site *site, ash_site_axes *axes, ash_error *err) {
    place found;
    ASH_TRY(find_place(site, &found, err));
    *axes = found.axes;
    return ASH_OK;
}

/* The vertical of a cell is not quite a radius, so its foot is found in a few rounds. */
static float sample(const place *at, const ash_ground *ground, int32_t column, int32_t row) {
    const double x = ground->x + (column + 0.5) * ground->cell_size;
    const double y = ground->y + (row + 0.5) * ground->cell_size;
    const ash_dvec3 aside = ash__along(ash__scaled(at->axes.east, x), at->axes.north, y);
    const double base = ash__length(at->axes.origin);
    double rise = base;

    for (double before = 0, round = 0;
         round < 8 && fabs(rise - before) * sqrt(x * x + y * y) > 1e-3 * base; round++) {
        const double radius =
            at->planet.desc.radius +
            ash_planet_height(&at->planet, ash__along(aside, at->axes.up, rise), NULL);
        before = rise;
        rise = sqrt(radius * radius - x * x - y * y);
    }
    return (float)(rise - base);
}

static ash_ground_cell ground_cell(const ash_ground *ground, int32_t column, int32_t row) {
    const float *heights = ground->data[HEIGHTS];
    if (heights) {
        return (ash_ground_cell){heights[(size_t)row * (size_t)ground->columns + (size_t)column],
                                 0};
    }

    place at;
    return (ash_ground_cell){
        find_place(ground->data[SITE], &at, NULL) == ASH_OK ? sample(&at, ground, column, row) : 0,
        0};
}

static bool provide_ground(const ash_world *world, ash_ground *ground) {
    const ash_planet_site *site = ash_resource(world, ash_planet_site);
    if (!site) {
        return false;
    }

    _Static_assert(sizeof *site == 56, "padding would be hashed");
    const uint64_t revision = ash__hash_bytes(0, site, sizeof *site);
    const samples *kept = ash_module_get(world, &ash_planet_site_module);
    const bool is_kept = kept->heights.count > 0 && kept->revision == revision;
    if (!is_kept && check_site(site, &(ash_planet){.octaves = 0}, NULL) != ASH_OK) {
        return false;
    }

    const float corner = -cells_of(site) * cell_size_of(site) / 2;
    *ground =
        (ash_ground){corner,
                     corner,
                     cell_size_of(site),
                     (int32_t)cells_of(site),
                     (int32_t)cells_of(site),
                     ground_cell,
                     .data = {[SITE] = site, [HEIGHTS] = is_kept ? kept->heights.items : NULL},
                     .revision = revision,
                     .has_edges = true};
    return true;
}

static void keep_heights(ash_iter *it) {
    samples *kept = it->user;
    const ash_planet_site *site = ash_resource(it->world, ash_planet_site);
    ash_ground ground = {0};
    if (!site || (provide_ground(it->world, &ground) && ground.data[HEIGHTS])) {
        return;
    }

    ash_error cause;
    place at;
    if (find_place(site, &at, &cause) != ASH_OK) {
        ash_fail_tick(it->world, &cause);
        return;
    }

    /* Without the memory, the ground is only slower. */
    const int32_t count = ground.columns * ground.rows;
    if (ash_list_reserve(ash_world_allocator(it->world), &kept->heights, (uint32_t)count)) {
        for (int32_t i = 0; i < count; i++) {
            kept->heights.items[i] = sample(&at, &ground, i % ground.columns, i / ground.columns);
        }
        kept->heights.count = (uint32_t)count;
        kept->revision = ground.revision;
    }
}

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_ground_provide(world, provide_ground, err);
}

static void destroy(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), &((samples *)self)->heights);
}

const ash_module ash_planet_site_module = {
    .name = "planet",
    .size = sizeof(samples),
    .components = ASH_COMPONENTS(ash_planet_site),
    .setup = set_up,
    .systems = ASH_SYSTEMS(
        {"planet.sample", keep_heights, .phase = ASH_SYNC_IN, .role = ASH_PRESENTATION}),
    .destroy = destroy,
};

ash_status ash_planet_site_install(ash_world *world, const ash_planet_site_desc *desc,
                                   ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_planet_site_module, NULL, err);
}
