/* ticket.h: keeps a client's secret in a file of the user's own, so that a command which is killed
 * and started again takes its seat back. */
#ifndef TOOLS_TICKET_H
#define TOOLS_TICKET_H

#include "net/client.h"
#include "sim/base/file.h"

/* All zero is closed. */
typedef struct ticket {
    ash_file *file; /* Locked, so that two clients of one name do not take each other's seat. */
    char path[ASH_FILE_PATH_SPACE];
} ticket;

/* Creates the client, with the secret that an earlier one of this name left for this server, if no
 * running one has that. A client whose secret cannot be kept still plays, and says so. */
ash_client *ticket_create_client(ticket *self, ash_client_desc desc, const char *name,
                                 ash_error *err);

/* Keeps the file only if the server may still be holding the seat. */
void ticket_close(ticket *self, const ash_client *client);

#endif
