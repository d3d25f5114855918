/* fields.h: fills any reflected component from JSON, by the rules that scenes use. It is for games
 * that have data files of their own.
 *
 *     ash_transform transform = {.rotation = {0, 0, 0, 1}};
 *     ash_report report = {.file = "crate.json"};
 *     ash_json_component(&report, value, ASH_ID(ash_transform), NULL, &transform);
 *
 * scenes.md lists how each type of field is written. In addition, a float may be "inf" or "-inf",
 * and a group can only be null. */
#ifndef ASH_FIELDS_H
#define ASH_FIELDS_H

#include "../formats/json.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Turns the names of entities and assets in a file into handles. */
typedef struct ash_handle_names {
    /* Writes the bits of the ASH_ENTITY or ASH_ASSET that `name` stands for and returns true, or
     * reports an error and returns false. `name` may be any JSON value except null. */
    bool (*find)(void *user, ash_report *report, ash_field_type type, const ash_json *name,
                 uint64_t *bits);
    void *user;
} ash_handle_names;

/* Writes one field of `data`, which points to the whole component. If `names` is NULL, every handle
 * must be null in the file. Returns false after adding each error, with its line and column, to
 * `report`; `data` may then be partly written. */
bool ash_json_field(ash_report *report, const ash_json *value, const ash_field *field,
                    const ash_handle_names *names, void *data);

/* Writes the fields that a JSON object lists, and leaves the others as they are. A component with
 * one field may be written as just that field's value, and a tag as true. It fails as
 * ash_json_field does. */
bool ash_json_component(ash_report *report, const ash_json *value, const ash_component *component,
                        const ash_handle_names *names, void *data);

#ifdef __cplusplus
}
#endif

#endif
