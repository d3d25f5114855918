/* http_os.c: loopback TCP, a clock and random bytes, for POSIX and Windows. WASI cannot listen. */

/* First, since it chooses what the system's headers declare. */
#include "net/sockets_private.h"

#include "net/inspect/http_private.h"

#include <time.h>

bool ash__http_random(void *data, size_t size) {
    return system_random(data, size);
}

#if defined(_WIN32)

#define SHUT_WR SD_SEND
/* On Windows, SO_REUSEADDR would let another process take the port over. */
#define BIND_OPTION SO_EXCLUSIVEADDRUSE

static bool would_wait(void) {
    return WSAGetLastError() == WSAEWOULDBLOCK;
}

static const char *last_failure(void) {
    return WSAGetLastError() == WSAEADDRINUSE ? "Address already in use" : "Winsock refused";
}

uint64_t ash__http_now_ns(void) {
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    (void)QueryPerformanceCounter(&count);
    (void)QueryPerformanceFrequency(&rate);
    return (uint64_t)((double)count.QuadPart * 1e9 / (double)rate.QuadPart);
}

#else

uint64_t ash__http_now_ns(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

#endif

#if !defined(_WIN32) && !defined(__wasi__)

#include <arpa/inet.h>
#include <netinet/tcp.h>

/* So that a host that restarts can have its fixed port again at once. */
#define BIND_OPTION SO_REUSEADDR

static bool would_wait(void) {
    return errno == EAGAIN || errno == EINTR;
}

static const char *last_failure(void) {
    return strerror(errno);
}

#endif

#if !defined(__wasi__)

/* A browser that goes away must not raise SIGPIPE in the host. Where send has no flag for that, the
 * socket has SO_NOSIGPIPE. */
#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

/* Winsock counts bytes in an int. */
enum { LARGEST_SEND = 1 << 22 };

static void switch_on(os_socket native, int level, int option) {
    const int on = 1;
    (void)setsockopt(native, level, option, (const char *)&on, sizeof on);
}

static bool listen_on_loopback(os_socket native, uint16_t *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(*port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;

    switch_on(native, SOL_SOCKET, BIND_OPTION);
    if (bind(native, (struct sockaddr *)&address, size) != 0 || listen(native, 64) != 0 ||
        getsockname(native, (struct sockaddr *)&address, &size) != 0) {
        return false;
    }

    *port = ntohs(address.sin_port);
    return stop_blocking(native);
}

ash_status ash__socket_listen(ash__socket *listener, uint16_t *port, ash_error *err) {
    if (!start_sockets()) {
        return ash_fail(err, ASH_IO, "cannot start the system's sockets");
    }

    const os_socket native = socket(AF_INET, SOCK_STREAM, 0);
    *listener = (ash__socket){(uintptr_t)native, native != NO_SOCKET};
    if (listener->is_open && listen_on_loopback(native, port)) {
        return ASH_OK;
    }

    ash_error_set(err, ASH_IO, "cannot listen on 127.0.0.1:%u: %s", (unsigned)*port,
                  last_failure());
    ash__socket_close(listener);
    stop_sockets();
    return ASH_IO;
}

void ash__socket_stop_listening(ash__socket *listener) {
    if (listener->is_open) {
        ash__socket_close(listener);
        stop_sockets();
    }
}

ash__socket ash__socket_accept(ash__socket listener) {
    const os_socket native = accept((os_socket)listener.handle, NULL, NULL);
    ash__socket accepted = {(uintptr_t)native, native != NO_SOCKET};

    if (!accepted.is_open || !stop_blocking(native)) {
        ash__socket_close(&accepted);
        return accepted;
    }

    /* The page waits for each answer before it asks again, so a delayed packet is a dropped frame.
     */
    switch_on(native, IPPROTO_TCP, TCP_NODELAY);
#ifdef SO_NOSIGPIPE
    switch_on(native, SOL_SOCKET, SO_NOSIGPIPE);
#endif
    return accepted;
}

void ash__socket_close(ash__socket *socket) {
    if (socket->is_open) {
        close_socket((os_socket)socket->handle);
    }
    *socket = (ash__socket){0};
}

void ash__socket_end_sending(ash__socket socket) {
    (void)shutdown((os_socket)socket.handle, SHUT_WR);
}

bool ash__socket_receive(ash__socket socket, void *data, size_t capacity, size_t *moved) {
    const ptrdiff_t result = recv((os_socket)socket.handle, data, (os_length)capacity, 0);
    *moved = result > 0 ? (size_t)result : 0;
    return result > 0 || (result < 0 && would_wait());
}

bool ash__socket_send(ash__socket socket, const void *data, size_t size, size_t *moved) {
    const ptrdiff_t result =
        send((os_socket)socket.handle, data, (os_length)ASH_MIN(size, LARGEST_SEND), MSG_NOSIGNAL);
    *moved = result > 0 ? (size_t)result : 0;
    return result >= 0 || would_wait();
}

#else /* No socket is ever open. */

ash_status ash__socket_listen(ash__socket *listener, uint16_t *port, ash_error *err) {
    (void)listener;
    return ash_fail(err, ASH_IO, "cannot listen on port %u: WASI has no sockets", (unsigned)*port);
}

void ash__socket_stop_listening(ash__socket *listener) {
    (void)listener;
}

ash__socket ash__socket_accept(ash__socket listener) {
    return listener;
}

void ash__socket_close(ash__socket *socket) {
    (void)socket;
}

void ash__socket_end_sending(ash__socket socket) {
    (void)socket;
}

bool ash__socket_receive(ash__socket socket, void *data, size_t capacity, size_t *moved) {
    return ash__socket_send(socket, data, capacity, moved);
}

bool ash__socket_send(ash__socket socket, const void *data, size_t size, size_t *moved) {
    (void)socket, (void)data, (void)size;
    *moved = 0;
    return false;
}

#endif
