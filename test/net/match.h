/* match.h: a sample game on a lan, with clients that play it as bots. */
#ifndef TEST_NET_MATCH_H
#define TEST_NET_MATCH_H

#include "test/net/lan.h"
#include "tools/games/network.h"

/* The game of the latest match. */
extern const game *played;

/* Its server's, which start as the defaults. */
extern ash_model_limits match_limits;

/* Starts a match as `ashlar serve` would. The protocol and `install` are filled in. */
lan *match_begin(const char *name, lan_desc desc);

/* Adds a client that has been briefed, and has joined. Both descs may be NULL. */
guest *match_add_bot(lan *net, const ash_client_desc *client, const ash_join_desc *join);

/* The teardown of a group of tests that has begun a match. */
int match_clean_up(void **state);

#endif
