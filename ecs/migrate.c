/* migrate.c: reading the parts that saves and recordings share, and turning values as they were
 * saved into values as they are now. Nothing that was saved is lost unless `on_skip` is told. */
#include "migrate.h"

#include "codec.h"
#include "store.h"

enum { READ_AHEAD_BYTES = 1 << 16 };

static const char *file_name(const ash__file *file) {
    return file->desc->name ? file->desc->name : "data";
}

void ash__describe_file(const ash__file *file, const char *format, ...) {
    ash_error cause;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&cause, ASH_BAD_DATA, format, arguments);
    va_end(arguments);

    const unsigned long long at = file->reader.at;
    if (file->is_expanded) {
        ash_error_set(file->err, ASH_BAD_DATA, "%s: offset %llu, byte %llu once expanded: %s",
                      file_name(file), (unsigned long long)file->origin, at, cause.message);
    } else {
        ash_error_set(file->err, ASH_BAD_DATA, "%s: offset %llu: %s", file_name(file),
                      file->origin + at, cause.message);
    }
}

/* Reads on past a small range, since the next is likely to follow it. */
static ash_status move_window(ash__window *window, uint64_t size, const ash__file *file) {
    const ash_byte_source *source = &window->desc->source;
    const uint64_t wanted = ASH_MIN(ASH_MAX(size, READ_AHEAD_BYTES), source->size - file->origin);

    window->origin = file->origin;
    unsigned char *space =
        ash__put_space(ash__emptied(&window->bytes), (size_t)ASH_MIN(wanted, SIZE_MAX));
    if (!space) {
        return ash_no_memory(file->err);
    }
    if (!source->read(source->user, file->origin, space, (size_t)wanted)) {
        window->bytes.size = 0;
        return ash_fail(file->err, ASH_IO, "%s: offset %llu: the input could not be read",
                        file_name(file), (unsigned long long)file->origin);
    }
    return ASH_OK;
}

ash_status ash__open_range(ash__window *window, uint64_t offset, uint64_t size, ash__file *file,
                           ash_error *err) {
    const ash_load_desc *desc = window->desc;
    const unsigned char *data = desc->data;
    *file = (ash__file){.desc = desc, .err = err, .origin = offset};

    size = offset < ash__file_size(desc) ? ASH_MIN(size, ash__file_size(desc) - offset) : 0;
    if (size > 0 && desc->source.read) {
        if (offset < window->origin || offset + size > window->origin + window->bytes.size) {
            ASH_TRY(move_window(window, size, file));
        }
        data = window->bytes.data;
        offset -= window->origin;
    }

    if (size > 0 && data) {
        file->reader = (ash__reader){data + offset, (size_t)size, 0, false};
    }
    return ASH_OK;
}

ash_status ash__measure_rest(const ash__file *file, uint64_t *size) {
    ash__file ahead = *file;
    return ash__measure_code(&ahead.reader, size)
               ? ASH_OK
               : ash__bad_file(&ahead, "its compressed data is malformed");
}

ash_status ash__expand_rest(const ash__file *file, ash_bytes *out) {
    uint64_t size;
    ASH_TRY(ash__measure_rest(file, &size));

    unsigned char *space = ash__put_space(out, (size_t)ASH_MIN(size, SIZE_MAX));
    if (!space) {
        return ash_no_memory(file->err);
    }

    ash__expand(file->reader.data + file->reader.at, file->reader.size - file->reader.at, space);
    return ASH_OK;
}

ash_status ash__report_loss(const ash__file *file, const char *format, ...) {
    ash_error loss;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&loss, ASH_OK, format, arguments);
    va_end(arguments);

    if (!file->desc->on_skip) {
        return ash_fail(file->err, ASH_BAD_DATA,
                        "%s: loading would lose %s; give on_skip to allow it", file_name(file),
                        loss.message);
    }

    ash_error_set(&loss, ASH_OK, "%s: skipped %s", file_name(file), loss.message);
    file->desc->on_skip(file->desc->user, loss.message);
    return ASH_OK;
}

/* Checking it against what remains bounds every allocation by the size of the file. */
ash_status ash__take_count(ash__file *file, size_t least_size, const char *what, uint32_t *count) {
    *count = ash__take_u32(&file->reader);
    if (file->reader.failed || *count > (file->reader.size - file->reader.at) / least_size) {
        return ash__bad_file(file, "there is no room for %u %s", (unsigned)*count, what);
    }
    return ASH_OK;
}

ash_status ash__take_text(ash__file *file, char *text, size_t capacity) {
    uint32_t length;
    ASH_TRY(ash__take_count(file, 1, "bytes of text", &length));

    const size_t kept = ASH_MIN(length, capacity - 1);
    memcpy(text, ash__take(&file->reader, length), kept);
    text[kept] = '\0';
    return ASH_OK;
}

static const void *take_sized_bytes(ash__reader *reader, size_t *size) {
    const uint64_t length = ash__take_u64(reader);
    *size = (size_t)ASH_MIN(length, SIZE_MAX);
    return ash__take(reader, *size);
}

ash_status ash__take_asset(ash__file *file, ash_world *world) {
    char kind[ASH_MAX_NAME + 1];
    char name[256];
    ASH_TRY(ash__take_text(file, kind, sizeof kind));
    ASH_TRY(ash__take_text(file, name, sizeof name));

    ash_asset_desc source = {.name = name};
    source.options = take_sized_bytes(&file->reader, &source.options_size);
    source.data = take_sized_bytes(&file->reader, &source.size);
    if (file->reader.failed) {
        return ash__bad_file(file, "the asset %s runs past the end", name);
    }
    if (!world) {
        return ASH_OK;
    }

    ash_error cause;
    source.kind = ash_asset_kind_find(world, kind, &cause);
    if (source.kind && ash_asset_load(world, &source, &cause).bits) {
        return ASH_OK;
    }
    return cause.status == ASH_NO_MEMORY ? ash_no_memory(file->err)
                                         : ash__bad_file(file, "%s", cause.message);
}

/* ---- Enums ---- */

/* Constants are compared in the bits that the field stores, since their signs may differ. */
static uint64_t stored_bits(const ash_field *field, uint64_t value) {
    return value & UINT64_MAX >> (64 - 8 * ash_field_type_size(field->type));
}

static ash_status take_constant(ash__file *file, ash__renumbering *constant) {
    ASH_TRY(ash__take_count(file, 1, "bytes of text", &constant->name_length));
    constant->name = (const char *)ash__take(&file->reader, constant->name_length);
    constant->saved = ash__take_u64(&file->reader);
    return file->reader.failed ? ash__bad_file(file, "an enum runs past the end") : ASH_OK;
}

/* The search starts at the place that it had, where an unchanged enum still has it. */
static const ash_constant *constant_named(const ash_enum *names, const ash__renumbering *saved,
                                          uint32_t place) {
    for (uint32_t i = 0; i < names->count; i++) {
        const ash_constant *constant = &names->constants[(place + i) % names->count];
        if (strlen(constant->name) == saved->name_length &&
            memcmp(constant->name, saved->name, saved->name_length) == 0) {
            return constant;
        }
    }
    return NULL;
}

/* Of several names for one value, the first that is not gone decides. */
static int compare_constants(const void *first, const void *second) {
    const ash__renumbering *a = first;
    const ash__renumbering *b = second;
    if (a->saved != b->saved) {
        return a->saved < b->saved ? -1 : 1;
    }
    return !a->now != !b->now ? !a->now - !b->now : (a->name > b->name) - (a->name < b->name);
}

static int compare_with_constant(const void *value, const void *constant) {
    return *(const uint64_t *)value > ((const ash__renumbering *)constant)->saved ? 1 : -1;
}

/* Returns NULL for a value that had no name. */
static const ash__renumbering *constant_of(const ash__saved_field *field, uint64_t value) {
    const ash__renumbering *all = field->constants.items;
    const size_t at =
        ash_lower_bound(&value, all, field->constants.count, sizeof *all, compare_with_constant);
    return at < field->constants.count && all[at].saved == value ? &all[at] : NULL;
}

static ash_status report_gone_constants(const ash__file *file, const ash_component *flat,
                                        const ash__saved_field *field) {
    for (uint32_t i = 0; i < field->constants.count; i++) {
        const ash__renumbering *constant = &field->constants.items[i];
        if (!constant->now && constant_of(field, constant->saved) == constant) {
            ASH_TRY(ash__report_loss(file, "%.*s in %s.%s, a constant that is gone",
                                     (int)ASH_MIN(constant->name_length, ASH_MAX_NAME),
                                     constant->name, flat->name, field->target->name));
        }
    }
    return ASH_OK;
}

/* `file` is at the field's saved constants, of which there are `count`. */
static ash_status match_constants(ash__file file, uint32_t count, const ash_allocator *allocator,
                                  const ash_component *flat, ash__saved_field *field) {
    const ash_field *target = field->target;
    bool has_changed = false;
    if (!ash_list_reserve(allocator, &field->constants, count)) {
        return ash_no_memory(file.err);
    }

    for (uint32_t i = 0; i < count; i++) {
        ash__renumbering *constant = &field->constants.items[i];
        ASH_TRY(take_constant(&file, constant));
        constant->now = constant_named(target->names, constant, i);

        /* One that the field can no longer hold is as good as gone. */
        const uint64_t now = constant->now ? (uint64_t)constant->now->value : 0;
        if (now != constant->saved && stored_bits(target, now) != now &&
            stored_bits(target, ~now) != ~now) {
            constant->now = NULL;
        }

        has_changed |= !constant->now || now != constant->saved;
        constant->saved = stored_bits(&field->saved, constant->saved);
    }

    field->constants.count = has_changed ? count : 0;
    ash_sort(field->constants.items, field->constants.count, sizeof(ash__renumbering),
             compare_constants);
    return report_gone_constants(&file, flat, field);
}

/* A value that had no name is a set of flags if each of its bits had one, and is otherwise kept. */
static uint64_t renumber_flags(const ash__saved_field *field, uint64_t value) {
    uint64_t now = 0;

    for (uint64_t left = stored_bits(&field->saved, value); left; left &= left - 1) {
        const ash__renumbering *flag = constant_of(field, UINT64_C(1) << ash__lowest_bit(left));
        if (!flag) {
            return value;
        }
        now |= flag->now ? (uint64_t)flag->now->value : 0;
    }
    return now;
}

/* A constant that is gone leaves the default, which `value` already holds. */
static void renumber_field(const ash__saved_field *field, const void *saved, void *value) {
    const ash_field *from = &field->saved;
    const uint32_t length = ASH_MIN(ash_field_length(from), ash_field_length(field->target));

    for (uint32_t i = 0; i < length; i++) {
        const uint64_t old = ash_field_bits(from, saved, i);
        const ash__renumbering *constant = constant_of(field, stored_bits(from, old));
        if (!constant) {
            ash_field_set_bits(field->target, value, i, renumber_flags(field, old));
        } else if (constant->now) {
            ash_field_set_bits(field->target, value, i, (uint64_t)constant->now->value);
        }
    }
}

/* ---- Layouts ---- */

static bool is_integer(ash_field_type type) {
    return type >= ASH_BOOL && type <= ASH_U64;
}

/* Whether every value of one type is also a value of the other. */
static bool widens(const ash_field *from, const ash_field *to) {
    const bool is_wider = ash_field_type_size(to->type) > ash_field_type_size(from->type);
    if (ash_field_is_real(to)) {
        return is_wider && (is_integer(from->type) || from->type == ASH_F32);
    }
    return is_integer(from->type) && is_integer(to->type) && (is_wider || from->type == ASH_BOOL) &&
           (ash_field_is_signed(to) || !ash_field_is_signed(from));
}

/* A field as its layout lists it. */
typedef struct listed_field {
    char name[ASH_MAX_NAME + 1];
    ash__file constants; /* Where they start. */
    uint32_t constant_count;
} listed_field;

static ash_status take_field(ash__file *file, ash_field *field, listed_field *listed) {
    ASH_TRY(ash__take_text(file, listed->name, sizeof listed->name));
    const uint8_t type = ash__take_u8(&file->reader);
    field->type = (ash_field_type)(type & ~ASH__HAS_NAMES);
    field->size = ash__take_u32(&file->reader);

    const uint32_t unit = ash_field_type_size(field->type);
    if (unit == 0 || field->size == 0 || field->size % unit ||
        field->size > ASH_MAX_COMPONENT_SIZE) {
        return ash__bad_file(file, "the field %s has an impossible type or size", listed->name);
    }

    listed->constant_count = 0;
    if (type & ASH__HAS_NAMES) {
        ASH_TRY(ash__take_count(file, 12, "constants", &listed->constant_count));
    }

    listed->constants = *file;
    for (uint32_t i = 0; i < listed->constant_count; i++) {
        ASH_TRY(take_constant(file, &(ash__renumbering){.now = NULL}));
    }
    return ASH_OK;
}

/* Whether the layout that starts here has a field of that name. */
static bool has_saved_field(ash__file start, uint32_t count, const char *wanted) {
    start.err = NULL;
    ash_field field;
    listed_field listed;

    for (uint32_t i = 0; i < count && take_field(&start, &field, &listed) == ASH_OK; i++) {
        if (strcmp(listed.name, wanted) == 0) {
            return true;
        }
    }
    return false;
}

/* Old names apply unless the save already has a new one, which shows that it came after. */
static bool predates_renames(const ash__file *start, const ash__saved_layout *layout) {
    const ash_component *flat = layout->type->flat;

    for (uint32_t i = 0; i < flat->field_count; i++) {
        const ash_field *field = &flat->fields[i];
        if (field->was && ash_field_find(flat, field->was, NULL) &&
            has_saved_field(*start, layout->field_count, field->name)) {
            return false;
        }
    }
    return true;
}

/* A field that took the name by being renamed comes before one that is new under that name. */
static const ash_field *field_for(const ash_component *flat, const char *saved_name,
                                  bool by_old_names) {
    for (uint32_t i = 0; by_old_names && i < flat->field_count; i++) {
        if (flat->fields[i].was && strcmp(flat->fields[i].was, saved_name) == 0) {
            return &flat->fields[i];
        }
    }
    return ash_field_find(flat, saved_name, NULL);
}

static bool is_taken(const ash__saved_layout *layout, uint32_t count, const ash_field *target) {
    for (uint32_t i = 0; target->was && i < count; i++) {
        if (layout->fields[i].target == target) {
            return true;
        }
    }
    return false;
}

/* A number that became a narrower float is only rounded. Any other change would alter its meaning.
 */
static ash_status allow_rounding(const ash__file *file, const ash_component *flat,
                                 const ash_field *from, const ash_field *to) {
    const char *was = ash__field_type_name(from->type);
    const char *now = ash__field_type_name(to->type);

    return ash_field_is_real(to) && (is_integer(from->type) || ash_field_is_real(from))
               ? ash__report_loss(file, "some precision of %s.%s, which was %s and is now %s",
                                  flat->name, to->name, was, now)
               : ash__bad_file(file,
                               "%s.%s has changed to a type that cannot hold every saved value, "
                               "from %s to %s",
                               flat->name, to->name, was, now);
}

static ash_status match_field(const ash__file *file, const ash__saved_layout *layout,
                              uint32_t index, const char *name, bool by_old_names) {
    const ash_component *flat = layout->type->flat;
    ash__saved_field *field = &layout->fields[index];
    const ash_field *target = field->target = field_for(flat, name, by_old_names);
    if (!target) {
        return ash__report_loss(file, "%s.%s, a field that is gone", flat->name, name);
    }
    if (is_taken(layout, index, target)) {
        return ash__bad_file(file, "%s.%s was saved under both its name and its old name, %s",
                             flat->name, target->name, target->was);
    }

    /* Compilers choose an enum's sign, and a save may hold their choice. */
    if (target->is_enum && target->type == ASH_I32 && field->saved.type == ASH_U32) {
        field->saved.type = ASH_I32;
    }
    if (field->saved.type != target->type && !widens(&field->saved, target)) {
        ASH_TRY(allow_rounding(file, flat, &field->saved, target));
    }

    const bool is_shorter = field->saved.size / ash_field_type_size(field->saved.type) >
                            target->size / ash_field_type_size(target->type);
    return is_shorter
               ? ash__report_loss(file, "the end of %s.%s, which is shorter now", flat->name, name)
               : ASH_OK;
}

/* Also finds whether the saved bytes are today's bytes, so that values can be copied whole. A bool
 * never is, since it must be checked. */
static ash_status take_fields(ash__file *file, const ash_allocator *allocator,
                              ash__saved_layout *layout) {
    const ash__type *type = layout->type;
    const bool by_old_names = type && predates_renames(file, layout);
    layout->is_identical = type && type->packed_size == type->size;

    for (uint32_t i = 0; i < layout->field_count; i++) {
        ash__saved_field *field = &layout->fields[i];
        listed_field listed;
        ASH_TRY(take_field(file, &field->saved, &listed));
        if (type) {
            ASH_TRY(match_field(file, layout, i, listed.name, by_old_names));
        }

        const ash_field *target = field->target;
        if (type && target && target->names) {
            ASH_TRY(match_constants(listed.constants, listed.constant_count, allocator, type->flat,
                                    field));
        }

        layout->is_identical &= target && target->type == field->saved.type &&
                                target->size == field->saved.size &&
                                target->offset == layout->packed_size &&
                                field->saved.type != ASH_BOOL && field->constants.count == 0;
        layout->packed_size += field->saved.size;
        if (layout->packed_size > ASH_MAX_COMPONENT_SIZE) {
            return ash__bad_file(file, "a component is larger than %d bytes",
                                 ASH_MAX_COMPONENT_SIZE);
        }
    }

    layout->is_identical &= type && layout->packed_size == type->size;
    return ASH_OK;
}

static bool has_layout(const ash__layout_list *layouts, const ash__type *type) {
    for (uint32_t i = 0; i < layouts->count; i++) {
        if (layouts->items[i].type == type) {
            return true;
        }
    }
    return false;
}

ash_status ash__take_layout(ash__file *file, const ash__store *store, ash__layout_list *layouts) {
    char name[ASH_MAX_NAME + 1];
    ASH_TRY(ash__take_text(file, name, sizeof name));

    ash__saved_layout layout = {.type = ash__type_saved_as(store, name)};
    layout.is_buffer = ash__take_u8(&file->reader);
    ASH_TRY(ash__take_count(file, 9, "fields", &layout.field_count));

    /* Far more often a forgotten ash_register than a component that is gone. */
    if (!layout.type && !file->desc->on_skip) {
        return ash_fail(file->err, ASH_NOT_FOUND,
                        "%s: it holds %s, which this world has not registered: call ash_register, "
                        "or give on_skip to drop it",
                        file_name(file), name);
    }

    if (!layout.type || layout.type->set.storage.local) {
        ASH_TRY(ash__report_loss(file, "%s, a component that is %s", name,
                                 layout.type ? "local now" : "gone"));
        layout.type = NULL;
    } else if (layout.type->buffer != layout.is_buffer) {
        return ash__bad_file(file, "%s has changed between a buffer and a single value", name);
    }
    if (layout.type && layout.type->component->was && has_layout(layouts, layout.type)) {
        return ash__bad_file(file, "%s was saved under both its name and its old name, %s",
                             layout.type->component->name, layout.type->component->was);
    }
    if (layout.is_buffer && layout.field_count == 0) {
        return ash__bad_file(file, "the buffer %s has no fields", name);
    }

    layout.fields = ash_obtain(ash__allocator(store), layout.field_count, sizeof *layout.fields);
    if (!layout.fields || !ash_list_push(ash__allocator(store), layouts, layout)) {
        ash_release(ash__allocator(store), layout.fields, layout.field_count,
                    sizeof *layout.fields);
        return ash_no_memory(file->err);
    }
    return take_fields(file, ash__allocator(store), &layouts->items[layouts->count - 1]);
}

void ash__layouts_release(const ash_allocator *allocator, ash__layout_list *layouts) {
    for (uint32_t i = 0; i < layouts->count; i++) {
        const ash__saved_layout *layout = &layouts->items[i];
        for (uint32_t k = 0; k < layout->field_count; k++) {
            ash_list_release(allocator, &layout->fields[k].constants);
        }
        ash_release(allocator, layout->fields, layout->field_count, sizeof *layout->fields);
    }
    ash_list_release(allocator, layouts);
}

ash_status ash__take_layout_number(ash__file *file, const ash__layout_list *layouts,
                                   const ash__saved_layout **layout) {
    const uint32_t number = ash__take_u32(&file->reader);
    if (file->reader.failed || number >= layouts->count) {
        return ash__bad_file(file, "there is no component %u", (unsigned)number);
    }

    *layout = &layouts->items[number];
    return ASH_OK;
}

/* ---- Values ---- */

ash_status ash__take_packed(ash__file *file, const ash__saved_layout *layout, uint32_t count,
                            const unsigned char **packed) {
    const uint64_t size = (uint64_t)count * layout->packed_size;
    *packed = ash__take(&file->reader, (size_t)ASH_MIN(size, SIZE_MAX));
    return *packed && count <= ASH_MAX_BUFFER_LENGTH
               ? ASH_OK
               : ash__bad_file(file, "%u values run past the end", (unsigned)count);
}

static void widen_field(const ash_field *from, const void *saved, const ash_field *to,
                        void *value) {
    const uint32_t length = ASH_MIN(ash_field_length(from), ash_field_length(to));

    for (uint32_t i = 0; i < length; i++) {
        if (ash_field_is_real(to)) {
            (void)ash_field_set_number(to, value, i, ash_field_number(from, saved, i));
        } else {
            ash_field_set_bits(to, value, i, ash_field_bits(from, saved, i));
        }
    }
}

/* `value` is the whole struct, and already holds the defaults. */
static void unpack_field(const ash_field *from, const unsigned char *saved, const ash_field *to,
                         unsigned char *value) {
    if (from->type != to->type) {
        widen_field(from, saved, to, value);
        return;
    }

    unsigned char *bytes = memcpy(value + to->offset, saved, ASH_MIN(from->size, to->size));
    if (from->type == ASH_TEXT && from->size != to->size) {
        uint32_t end = ASH_MIN(from->size, to->size - 1);

        /* A cut falls between characters. */
        while (end > 0 && end < from->size && (saved[end] & 0xc0) == 0x80) {
            end--;
        }
        bytes[end] = '\0';
    }
    ash__sanitize_field(to, bytes);
}

void ash__unpack_values(const ash__saved_layout *layout, const unsigned char *packed, size_t count,
                        void *values) {
    const ash__type *type = layout->type;
    if (count == 0 || type->size == 0) {
        return;
    }
    if (layout->is_identical) {
        memcpy(values, packed, count * type->size);
        return;
    }

    ash__fill(values, type->initial, type->size, (uint32_t)count);
    for (size_t row = 0; row < count; row++) {
        unsigned char *value = (unsigned char *)values + row * type->size;

        for (uint32_t i = 0; i < layout->field_count; i++) {
            const ash__saved_field *field = &layout->fields[i];
            if (field->constants.count > 0) {
                renumber_field(field, packed, value);
            } else if (field->target) {
                unpack_field(&field->saved, packed, field->target, value);
            }
            packed += field->saved.size;
        }
    }
}
