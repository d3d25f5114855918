/* file_private.h: what the journal needs of files, beyond file.h. */
#ifndef ASH_FILE_PRIVATE_H
#define ASH_FILE_PRIVATE_H

#include "sim/base/file.h"

/* ---- Editing an exclusive file in place. Each change is on the disk when it returns. ---- */

ash_status ash__file_write_at(ash_file *file, size_t offset, const void *data, size_t size,
                              ash_error *err);
ash_status ash__file_cut(ash_file *file, size_t size, ash_error *err);

/* Fails if the file has another size, or its path no longer leads to it: a lock does not stop `rm`,
 * `mv` or `cp`. */
ash_status ash__file_check_size(const ash_file *file, size_t size, ash_error *err);

#endif
