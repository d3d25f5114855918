/* websocket.h: the server's end of RFC 6455, for binary messages. It calls no system. */
#ifndef ASH_HTTP_WEBSOCKET_H
#define ASH_HTTP_WEBSOCKET_H

#include "net/http/http.h"

/* Answers a request to upgrade. Returns what a handler should. */
int ash__websocket_accept(const ash__http_request *request, ash_bytes *out);

/* Takes the connection's next whole message, which is good until the next call, and answers pings.
 * Returns false if there is none yet. A frame that breaks the protocol, and a message of more than
 * `limit` bytes, close the connection. */
bool ash__websocket_take(ash__http_connection *connection, size_t limit, ash__slice *message);

void ash__websocket_put(ash__http_connection *connection, const void *data, size_t size);

/* Says goodbye, with one of the protocol's codes. */
void ash__websocket_close(ash__http_connection *connection, uint16_t code);

#endif
