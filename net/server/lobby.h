/* lobby.h: the messages by which a client gets a seat and a team, and enters the match. */
#ifndef ASH_NET_SERVER_LOBBY_H
#define ASH_NET_SERVER_LOBBY_H

#include "net/server/seats.h"

ash_status ash__lobby_greet(ash__peer *peer, ash_error *err);
ash_status ash__lobby_receive_hello(ash__peer *peer, ash_bit_reader *reader, ash_error *err);
ash_status ash__lobby_receive_choice(ash__peer *peer, ash_bit_reader *reader, ash_error *err);
ash_status ash__lobby_receive_upload(ash__peer *peer, const unsigned char *data, size_t size,
                                     ash_error *err);

/* Tells a client that is playing which tick of the world the wire's tick stands for. */
ash_status ash__lobby_send_start(ash__peer *peer, ash_error *err);

/* Brings the client into the match if it is time, and sends it the roster if that is due. */
ash_status ash__lobby_serve(ash__peer *peer, ash_error *err);

uint32_t ash__lobby_ready_count(const ash_server *server);

#endif
