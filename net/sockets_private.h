/* sockets_private.h: the calls that POSIX and Winsock spell differently, for the *_os.c files of
 * net/ alone. WASI has no sockets, so there it gives only the random source.
 *
 * It chooses what the system's headers declare, so it comes before every other include. */
#ifndef ASH_SOCKETS_PRIVATE_H
#define ASH_SOCKETS_PRIVATE_H

/* Under -std=c11, glibc, musl and WASI hide POSIX and in6_pktinfo unless asked. The BSDs show
 * everything by default, and _POSIX_C_SOURCE would hide names such as INADDR_LOOPBACK there. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#if defined(__APPLE__) && !defined(__APPLE_USE_RFC_3542)
#define __APPLE_USE_RFC_3542
#endif

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(_WIN32)

#include <winsock2.h>
#include <ws2tcpip.h>

#include <bcrypt.h>

typedef SOCKET os_socket;
typedef int os_length;
#define NO_SOCKET INVALID_SOCKET

static inline bool start_sockets(void) {
    WSADATA data;
    return WSAStartup(MAKEWORD(2, 2), &data) == 0;
}

static inline void stop_sockets(void) {
    (void)WSACleanup();
}

static inline void close_socket(os_socket socket) {
    (void)closesocket(socket);
}

static inline bool stop_blocking(os_socket socket) {
    u_long on = 1;
    return ioctlsocket(socket, (long)FIONBIO, &on) == 0;
}

#elif !defined(__wasi__)

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

typedef int os_socket;
typedef size_t os_length;
#define NO_SOCKET (-1)

static inline bool start_sockets(void) {
    return true;
}

static inline void stop_sockets(void) {
}

static inline void close_socket(os_socket socket) {
    (void)close(socket);
}

static inline bool stop_blocking(os_socket socket) {
    return fcntl(socket, F_SETFL, O_NONBLOCK) == 0 && fcntl(socket, F_SETFD, FD_CLOEXEC) == 0;
}

#endif

/* Gives an ash_transport's `host` from the 4 or 16 bytes of an address. */
static inline uint64_t host_number(const unsigned char *address, bool is_six) {
    static const unsigned char loopback[16] = {[15] = 1};
    uint64_t prefix = 0;

    memcpy(&prefix, address, is_six ? 8 : 4);
    return (is_six ? memcmp(address, loopback, sizeof loopback) == 0 : address[0] == 127) ? 0
                                                                                          : ~prefix;
}

static inline bool system_random(void *data, size_t size) {
#if defined(_WIN32)
    return BCryptGenRandom(NULL, data, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
#else
    FILE *source = fopen("/dev/urandom", "rb");
    if (!source) {
        return false;
    }

    const bool filled = fread(data, 1, size, source) == size;
    (void)fclose(source);
    return filled;
#endif
}

#endif
