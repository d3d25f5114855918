/* seats.h: who gets a seat, how it is held for one who has dropped, and how it is freed. */
#ifndef ASH_NET_SERVER_SEATS_H
#define ASH_NET_SERVER_SEATS_H

#include "net/server/state.h"

void ash__traffic_add(ash_traffic *sum, const ash_traffic *more);

/* Gives each seat the number of its first client. */
void ash__seats_number(ash_server *server);
void ash__seats_note_host_players(ash_server *server);

/* Makes the roster due for every client. */
void ash__seats_changed(ash_server *server);

/* Handles a request or a response. Returns the client that it admits, if any. */
ash__peer *ash__seats_receive(ash_server *server, const ash_datagram *datagram,
                              ash__deliver *deliver);

/* Returns the client at that address, or NULL. */
ash__peer *ash__seats_find(const ash_server *server, const ash_address *address);

/* Ends the client's connection, tells the hooks, and frees its seat. */
void ash__seats_drop(ash__peer *peer, const char *reason);

/* The same, unless it is a player's connection that has been lost, whose seat is then held. */
void ash__seats_fail(ash__peer *peer, const char *reason);

/* As a client enters the match: frees the one that it resumes, and returns whether there was one.
 */
bool ash__seats_hand_over(ash__peer *peer);

/* Drops the held clients whose time is up. */
void ash__seats_expire(ash_server *server);

#endif
