/* ip.h: what the ash_address of a UDP socket holds. Only these members are kept, so that equal
 * addresses have equal bytes. */
#ifndef ASH_NET_IP_H
#define ASH_NET_IP_H

#include <stdint.h>

typedef struct ash__ip_address {
    uint16_t version; /* 4 or 6. */
    uint16_t port;    /* In network order. */
    uint32_t scope;
    uint8_t host[16];
} ash__ip_address;

#endif
