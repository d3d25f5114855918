/* manifest.h: what a server and a client must agree on, as pairs of NUL-ended texts: a subject and
 * its detail. The client sends its manifest in its hello. */
#ifndef ASH_NET_COMMON_MANIFEST_H
#define ASH_NET_COMMON_MANIFEST_H

#include "net/common/schema.h"

/* Fills schema->manifest. */
void ash__manifest_write(ash__schema *schema);

/* Names the first way in which a client's manifest differs. */
ash_status ash__manifest_compare(const ash_bytes *ours, const unsigned char *theirs, size_t size,
                                 ash_error *err);

#endif
