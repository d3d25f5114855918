/* garage.c: the rules of building. A machine may hold the blocks that it came with, and on top of
 * those as many as the player owns. */
#include "tools/play/garage.h"

#include "net/sim/drivers.h"

#include <stdio.h>

/* What a server takes by default, and the length that the sample missions give a machine. */
enum { MAX_BLOCKS = 40000 };
#define BATTLE_LENGTH 8.0F

enum { GUARDIAN = 2 }; /* Of the stock machines. */

static design *shown(garage *self) {
    return &self->history[self->now % GARAGE_UNDOS];
}

static const ash_blueprint *shown_model(const garage *self) {
    return ash_blueprint_get(self->world, self->scales->blueprint);
}

static int64_t left_of(const garage *self, uint32_t kind) {
    return (int64_t)ASH_MIN(self->owned[kind], ASH_MAX_BLOCKS) +
           self->profile->bays[self->bay].came_with[kind] - self->counts[kind];
}

void garage_close(garage *self) {
    for (size_t i = 0; i < GARAGE_UNDOS; i++) {
        design_release(&self->history[i]);
    }
    ash_mesh_destroy(self->scales);
    ash_world_destroy(self->world);
}

/* ---- The machine on show ---- */

/* It stands so that a cell's place in the design is its place in the world. */
static ash_status build(garage *self, ash_error *err) {
    static const ash_blueprint_limits limits = {
        MAX_BLOCKS, {ASH_MAX_MODEL_SIDE, ASH_MAX_MODEL_SIDE, ASH_MAX_MODEL_SIDE}};
    const ash_asset asset = design_make(shown(self), self->world, err);
    const ash_blueprint *model = ash_blueprint_get(self->world, asset);
    if (!model) {
        return err->status;
    }

    const ash_machine_desc desc = {asset,
                                   .position = {(float)model->origin[0] + (float)model->size[0] / 2,
                                                (float)model->origin[1] + (float)model->size[1] / 2,
                                                (float)model->origin[2]}};
    (void)ash_pool_return(self->world, self->machine);
    self->machine = ash_pool_take(self->world, &desc, err);
    ASH_TRY(self->machine.bits ? ash_step(self->world, err) : err->status);
    (void)ash_compact(self->world);

    self->unfit = (ash_error){0};
    (void)ash_blueprint_check(self->world, asset, &limits, &self->flaws, &self->unfit);
    design_count(shown(self), self->counts);
    return ash_mesh_update(self->scales, self->world, self->machine, err);
}

static ash_status check_fitness(const garage *self, ash_error *err) {
    if (self->unfit.status != ASH_OK) {
        return ash_fail(err, ASH_BAD_DATA, "%s", self->unfit.message);
    }

    for (uint32_t kind = 0; kind < PROFILE_KINDS; kind++) {
        if (left_of(self, kind) < 0) {
            return ash_fail(err, ASH_BAD_DATA, "it has %ld more %s blocks than you own",
                            (long)-left_of(self, kind), workshop_kinds[kind].name);
        }
    }
    return ASH_OK;
}

/* ---- Bays ---- */

typedef struct file_name {
    char text[32];
} file_name;

static file_name file_of(uint32_t bay) {
    file_name name;
    snprintf(name.text, sizeof name.text, "machine-%u.vox", (unsigned)bay + 1);
    return name;
}

static ash_status build_and_store(garage *self, ash_error *err) {
    const play_platform *platform = self->profile->platform;
    ash_bytes file = {0};
    ASH_TRY(build(self, err));

    ash_status status = ash_blueprint_write(self->world, self->scales->blueprint, &file, err);
    if (status == ASH_OK) {
        status =
            platform->store(platform->user, file_of(self->bay).text, file.data, file.size, err);
    }
    ash_bytes_release(&file);
    return status;
}

/* Leaves no bay open. */
static ash_status clear_floor(garage *self, ash_error *err) {
    if (!self->world) {
        self->world = ash_world_create(NULL, err);
        self->scales = ash_mesh_create(&(ash_mesh_desc){true, .no_quads = true}, err);
    }
    if (!self->world || !self->scales) {
        return err->status;
    }

    ASH_TRY(ash_machines_install(self->world, &(ash_machines_desc){.pool_capacity = 1}, err));
    (void)ash_pool_return(self->world, self->machine);
    (void)ash_pool_return(self->world, self->exhibit);
    self->machine = self->exhibit = ASH_NO_ENTITY;
    self->oldest = self->newest = self->now;
    return ASH_OK;
}

static ash_status open_bay(garage *self, uint32_t bay, ash_error *err) {
    const play_platform *platform = self->profile->platform;
    const file_name name = file_of(bay);
    if (bay >= PROFILE_BAYS || !self->profile->bays[bay].name[0]) {
        return ash_fail(err, ASH_NOT_FOUND, "that bay is empty");
    }

    ASH_TRY(workshop_count(self->workshop, self->owned, err));
    if (self->machine.bits && self->bay == bay) {
        return ASH_OK;
    }
    ASH_TRY(clear_floor(self, err));

    ash_bytes file = {0};
    ash_status status = platform->load(platform->user, name.text, &file, err);
    if (status == ASH_OK) {
        const ash_blueprint_file model = {{file.data, file.size, .name = name.text},
                                          .max_blocks = MAX_BLOCKS};
        status = design_read(shown(self), self->world, model, err);
    }

    ash_bytes_release(&file);
    self->bay = bay;
    return status == ASH_OK ? build(self, err) : status;
}

/* A name that another bay has gets this one's number. */
static void name_bay(profile *owner, uint32_t bay, const char *name) {
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%s %u", strlen(name) < 28 ? name : "Machine",
             (unsigned)bay + 1);

    for (uint32_t other = 0; other < PROFILE_BAYS; other++) {
        name = strcmp(owner->bays[other].name, name) == 0 ? numbered : name;
    }
    profile_copy_name(owner->bays[bay].name, name);
}

/* Fills the first empty bay, from the request's file or else from stock. */
static ash_status add_machine(garage *self, const talk *asked) {
    const uint32_t stock = talk_count(asked, "stock", UINT32_MAX);
    const bool is_stock = stock < ASH_COUNT_OF(design_stock_names);
    const char *name = is_stock ? design_stock_names[stock] : talk_text(asked, "name");
    ash_blueprint_file file = {asked->file, .max_blocks = MAX_BLOCKS};
    file.source.name = name;

    uint32_t bay = 0;
    while (bay < PROFILE_BAYS && self->profile->bays[bay].name[0]) {
        bay++;
    }
    if (bay == PROFILE_BAYS) {
        return ash_fail(asked->err, ASH_LIMIT, "all %d bays are full: scrap a machine first",
                        PROFILE_BAYS);
    }

    const uint32_t former = self->machine.bits ? self->bay : PROFILE_BAYS;
    ASH_TRY(clear_floor(self, asked->err));
    self->bay = bay;
    if ((is_stock ? design_read_stock(shown(self), self->world, stock, asked->err)
                  : design_read(shown(self), self->world, file, asked->err)) != ASH_OK ||
        build_and_store(self, asked->err) != ASH_OK) {
        (void)clear_floor(self, &(ash_error){0});
        (void)open_bay(self, former, &(ash_error){0});
        return asked->err->status;
    }

    name_bay(self->profile, bay, name[0] ? name : "Machine");
    memcpy(self->profile->bays[bay].came_with, self->counts, sizeof self->counts);
    ASH_TRY(workshop_count(self->workshop, self->owned, asked->err));
    return profile_store(self->profile, asked->err);
}

ash_status garage_send_out(garage *self, uint32_t bay, ash_bytes *file, ash_error *err) {
    ASH_TRY(open_bay(self, bay, err));
    if (check_fitness(self, err) != ASH_OK) {
        return ash_fail(err, ASH_BAD_DATA, "%s is not fit to fight: %s",
                        self->profile->bays[bay].name, err->message);
    }
    return ash_blueprint_write(self->world, self->scales->blueprint, file, err);
}

/* ---- The ghost ---- */

/* The cells that a click would change: one, and perhaps its mirror image. */
typedef struct ghost {
    ash_design_cell cells[2];
    uint32_t count;
    bool removes;
    const char *refusal; /* NULL if it may. */
} ghost;

static ash_design_cell cell_at(ash_vec3 point, uint32_t kind) {
    return (ash_design_cell){(int32_t)floorf(point.x), (int32_t)floorf(point.y),
                             (int32_t)floorf(point.z), 0, workshop_kinds[kind].name};
}

static bool is_taken(const design *plan, ash_design_cell cell) {
    return design_find(plan, cell) < plan->cells.count;
}

static bool touches(const design *plan, ash_design_cell cell) {
    bool found = false;

    for (int32_t face = 0; face < ASH_FACES && !found; face++) {
        const int32_t step = face % 2 ? -1 : 1;
        found = is_taken(plan, (ash_design_cell){cell.x + (face / 2 == 0) * step,
                                                 cell.y + (face / 2 == 1) * step,
                                                 .z = cell.z + (face / 2 == 2) * step});
    }
    return found;
}

static const char *refusal_of(garage *self, const ghost *next, uint32_t kind) {
    const design *plan = shown(self);
    if (next->removes) {
        return plan->cells.count <= next->count ? "A machine needs at least one block." : NULL;
    }

    if (next->cells[0].z < 0) {
        return "That is under the floor.";
    }
    if (!touches(plan, next->cells[0]) || !touches(plan, next->cells[next->count - 1])) {
        return "A block must touch the machine.";
    }
    if (plan->cells.count + next->count > MAX_BLOCKS) {
        return "The machine has all the blocks that one may.";
    }
    return left_of(self, kind) < next->count ? "You have too few of those: forge some more." : NULL;
}

static ghost find_ghost(garage *self, const talk *asked) {
    const uint32_t kind = talk_count(asked, "kind", 0) % PROFILE_KINDS;
    ghost next = {.removes = talk_flag(asked, "erases")};
    ash_ray ray;
    ash_hit hit;
    if (!talk_ray(asked, 2000, &ray) ||
        !ash_cast_ray(self->world, &ray, &(ash_hit_filter){.ground = !next.removes}, &hit)) {
        return next;
    }

    const ash_vec3 half_step = ash_vec3_scale(hit.normal, next.removes ? -0.5F : 0.5F);
    next.cells[0] = next.cells[1] = cell_at(ash_vec3_add(hit.point, half_step), kind);
    next.cells[1].y = shown(self)->mirror - next.cells[0].y;
    if (is_taken(shown(self), next.cells[0]) != next.removes) {
        return next;
    }

    next.count = 1 + (uint32_t)(talk_flag(asked, "mirrors") && next.cells[1].y != next.cells[0].y &&
                                is_taken(shown(self), next.cells[1]) == next.removes);
    next.refusal = refusal_of(self, &next, kind);
    return next;
}

static void draw_ghost(const ghost *next, const talk *asked) {
    const uint32_t colour = next->refusal ? 0xff3b30 : next->removes ? 0xf5b14c : 0x8ff0b4;

    for (uint32_t i = 0; i < next->count; i++) {
        const ash_design_cell cell = next->cells[i];
        const ash_vec3 centre = {(float)cell.x + 0.5F, (float)cell.y + 0.5F, (float)cell.z + 0.5F};
        picture_add_cube(asked->picture, SHAPE_GLOW, centre, next->removes ? 0.54F : 0.46F,
                         picture_colour(colour, 0.6F));
    }
}

/* ---- Edits ---- */

static void remove_cell(design *plan, ash_design_cell cell) {
    const uint32_t at = design_find(plan, cell);
    plan->cells.items[at] = plan->cells.items[--plan->cells.count];
}

static bool apply_ghost(design *plan, const ghost *next, const talk *asked) {
    const uint32_t kind = talk_count(asked, "kind", 0) % PROFILE_KINDS;
    const uint32_t colour = workshop_kinds[kind].colour;
    bool fits = true;

    for (uint32_t i = 0; i < next->count; i++) {
        if (next->removes) {
            remove_cell(plan, next->cells[i]);
        } else {
            fits &= design_add(plan, next->cells[i],
                               kind == 0 ? talk_count(asked, "paint", colour) : colour);
        }
    }
    return fits;
}

/* Gives the blocks that are not joined to the rest, in memory that the caller releases. */
static uint32_t *list_loose(const garage *self, uint32_t count) {
    uint32_t *blocks = ash_obtain(NULL, count + 1, sizeof *blocks);
    if (blocks) {
        (void)ash_blueprint_loose(self->world, self->scales->blueprint, blocks, count);
    }
    return blocks;
}

static bool remove_loose(const garage *self, design *plan) {
    const uint32_t count = self->flaws.loose_blocks;
    uint32_t *blocks = list_loose(self, count);

    for (uint32_t i = 0; blocks && i < count; i++) {
        remove_cell(plan, ash_blueprint_cell(self->world, self->scales->blueprint, blocks[i]));
    }
    ash_release(NULL, blocks, count + 1, sizeof *blocks);
    return blocks != NULL;
}

static void draw_loose(const garage *self, picture *onto) {
    const uint32_t count = ASH_MIN(self->flaws.loose_blocks, 2000);
    uint32_t *blocks = list_loose(self, count);

    for (uint32_t i = 0; blocks && i < count; i++) {
        const ash_design_cell cell =
            ash_blueprint_cell(self->world, self->scales->blueprint, blocks[i]);
        const ash_vec3 centre = {(float)cell.x + 0.5F, (float)cell.y + 0.5F, (float)cell.z + 0.5F};
        picture_add_cube(onto, SHAPE_GLOW, centre, 0.52F, picture_colour(0xff3b30, 0.3F));
    }
    ash_release(NULL, blocks, count + 1, sizeof *blocks);
}

static ash_status edit(garage *self, const talk *asked, const char *act) {
    const ghost next = find_ghost(self, asked);
    design *plan = &self->history[(self->now + 1) % GARAGE_UNDOS];
    if (strcmp(act, "click") == 0 && (next.count == 0 || next.refusal)) {
        return ASH_OK;
    }

    bool fits = design_copy(plan, shown(self));
    if (strcmp(act, "turn") == 0) {
        design_turn(plan);
    } else {
        fits = fits && (strcmp(act, "trim") == 0 ? remove_loose(self, plan)
                                                 : apply_ghost(plan, &next, asked));
    }
    if (!fits) {
        return ash_no_memory(asked->err);
    }

    self->newest = ++self->now;
    self->oldest += self->now - self->oldest == GARAGE_UNDOS - 1;
    return build_and_store(self, asked->err);
}

static ash_status act_on_machine(garage *self, const talk *asked, const char *act) {
    profile_bay *bay = &self->profile->bays[self->bay];

    if (strcmp(act, "click") == 0 || strcmp(act, "turn") == 0 || strcmp(act, "trim") == 0) {
        return edit(self, asked, act);
    }
    if (strcmp(act, "undo") == 0 && self->now > self->oldest) {
        self->now--;
        return build_and_store(self, asked->err);
    }
    if (strcmp(act, "redo") == 0 && self->now < self->newest) {
        self->now++;
        return build_and_store(self, asked->err);
    }
    if (strcmp(act, "rename") == 0 && talk_text(asked, "name")[0]) {
        profile_copy_name(bay->name, talk_text(asked, "name"));
        return profile_store(self->profile, asked->err);
    }
    if (strcmp(act, "scrap") == 0) {
        *bay = (profile_bay){0};
        ASH_TRY(clear_floor(self, asked->err));
        return profile_store(self->profile, asked->err);
    }
    return strcmp(act, "save") == 0 ? ash_blueprint_write(self->world, self->scales->blueprint,
                                                          asked->download, asked->err)
                                    : ASH_OK;
}

/* ---- The screen ---- */

static void draw_arrow(picture *onto, float nose) {
    const ash_vec3 tip = {nose + 5, 0, 0};

    for (int32_t side = -1; side <= 1; side++) {
        const ash_vec3 tail = {nose + (side ? 3.5F : 1), 1.5F * (float)side, 0};
        picture_add_line(onto, (ash_ray){tail, tip}, 0.25F, picture_colour(0xf5b14c, 1));
    }
}

static void show(garage *self, const talk *asked) {
    const ghost next = find_ghost(self, asked);
    const uint32_t *size = shown_model(self)->size;
    const float scale = BATTLE_LENGTH / (float)ASH_MAX(ASH_MAX(size[0], size[1]), size[2]);
    ash__json *json = asked->reply;
    ash_error unfit = {0};
    (void)check_fitness(self, &unfit);

    picture_add_blocks(asked->picture, self->world, self->machine,
                       *ash_get(self->world, self->machine, ash_transform), 1);
    draw_arrow(asked->picture, (float)shown_model(self)->origin[0] + (float)size[0]);
    draw_loose(self, asked->picture);
    draw_ghost(&next, asked);

    ash__json_open(json, "garage", '{');
    ash__json_uint(json, "bay", self->bay);
    ash__json_uint(json, "blocks", shown(self)->cells.count);
    ash__json_uint(json, "loose", self->flaws.loose_blocks);
    ash__json_coarse(json, "mass", self->scales->mass.mass * scale * scale * scale);
    talk_point(json, "size", ash_vec3_make((float)size[0], (float)size[1], (float)size[2]));
    ash__json_string(json, "unfit", unfit.message);
    ash__json_label(json, "refusal", next.refusal);
    ash__json_boolean(json, "canUndo", self->now > self->oldest);
    ash__json_boolean(json, "canRedo", self->now < self->newest);

    ash__json_open(json, "left", '[');
    for (uint32_t kind = 0; kind < PROFILE_KINDS; kind++) {
        ash__json_int(json, NULL, left_of(self, kind));
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

ash_status garage_answer(garage *self, const talk *asked) {
    const char *act = talk_text(asked, "act");

    if (strcmp(act, "add") == 0) {
        ASH_TRY(add_machine(self, asked));
    } else if (strcmp(act, "open") == 0) {
        ASH_TRY(open_bay(self, talk_count(asked, "bay", 0), asked->err));
    } else if (self->machine.bits) {
        ASH_TRY(act_on_machine(self, asked, act));
    }

    if (self->machine.bits) {
        show(self, asked);
    }
    return ASH_OK;
}

ash_status garage_show_stock(garage *self, const talk *asked) {
    if (!self->exhibit.bits) {
        ASH_TRY(clear_floor(self, asked->err));
        ASH_TRY(design_read_stock(shown(self), self->world, GUARDIAN, asked->err));
        ASH_TRY(build(self, asked->err));
        self->exhibit = self->machine;
        self->machine = ASH_NO_ENTITY;
    }

    picture_add_blocks(asked->picture, self->world, self->exhibit,
                       *ash_get(self->world, self->exhibit, ash_transform), 1);
    return ASH_OK;
}
