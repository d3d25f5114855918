/* fields.h: fills any reflected component from JSON.
 *
 *     ash_transform transform = {.rotation = {0, 0, 0, 1}};
 *     ash_report report = {.file = "crate.json"};
 *     ash_json_component(&report, value, ASH_ID(ash_transform), NULL, &transform);
 *
 * A field is true or false, a number that fits its type, or a string for text; a float may also be
 * "inf" or "-inf". An entity or an asset is a name, or null, and a group can only be null. An array
 * is a JSON array: a vector of up to four floats gives them all, and any other may stop early. An
 * enum with names takes one of them or a number, and a nested struct is an object.
 *
 * Three more forms are those that Tiled writes:
 * - An array of two to four may be an object with any of x, y, z and w. The rest stay as they are.
 * - "#RRGGBB" or "#AARRGGBB" fills three or four bytes with red, green, blue and alpha, as many
 *   floats with the same from 0 to 1, or a uint32_t with 0xAARRGGBB.
 * - An integer whose names each stand for one bit takes any of them, with commas between.
 *
 * Like the checks in json.h, both calls report every fault with its place and return false.
 */
#ifndef ASH_FIELDS_H
#define ASH_FIELDS_H

#include "../formats/json.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Turns the names in a file into handles. */
typedef struct ash_handle_names {
    /* Gives the bits of the ASH_ENTITY or ASH_ASSET that `name` stands for, or reports why not and
     * returns false. `name` is any JSON value but null. */
    bool (*find)(void *user, ash_report *report, ash_field_type type, const ash_json *name,
                 uint64_t *bits);
    void *user;
} ash_handle_names;

/* Writes one field of `data`, which points to the whole component. With no `names`, every handle
 * must be null. */
bool ash_json_field(ash_report *report, const ash_json *value, const ash_field *field,
                    const ash_handle_names *names, void *data);

/* Writes the fields that an object gives, and leaves the others as they are. A component of one
 * field may be given as just that field's value, and a tag as true. */
bool ash_json_component(ash_report *report, const ash_json *value, const ash_component *component,
                        const ash_handle_names *names, void *data);

#ifdef __cplusplus
}
#endif

#endif
