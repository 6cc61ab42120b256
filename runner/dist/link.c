#include "runner/dist/link.h"

#include "core/clock.h"
#include "core/random.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

/* The launcher may hold MASTER_PORT, and mpirun and srun have none. So the ports follow from the world's name, in a
 * range below those that Linux hands out, and rank 0 takes the first that is free. */
enum { FIRST_PORT = 20000, PORT_RANGE = 9000, PORTS = 4, CONNECT_SECONDS = 2 };

uint64_t cairn_link_token(const cairn_world *world) {
    return cairn_hash(world->name, strlen(world->name));
}

static int port_of(const cairn_world *world, int choice) {
    return FIRST_PORT + (int)((cairn_link_token(world) % PORT_RANGE + (uint64_t)choice) % PORT_RANGE);
}

static struct sockaddr_un local_address(const cairn_world *world) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "cairn-%u-%" PRIx64, getuid(), cairn_link_token(world));
    return address;
}

static int discard(int link) {
    int reason = errno;
    close(link);
    errno = reason;
    return -1;
}

static void set_option(int link, int level, int option, int value) {
    setsockopt(link, level, option, &value, sizeof value);
}

static int listen_at(const void *address, socklen_t bytes) {
    int listener = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    return bind(listener, (const struct sockaddr *)address, bytes) || listen(listener, SOMAXCONN) ? discard(listener)
                                                                                                  : listener;
}

static int listen_on_port(int port) {
    struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    struct sockaddr_in old = {.sin_family = AF_INET, .sin_port = both.sin6_port};
    int listener = listen_at(&both, sizeof both);
    return listener < 0 && errno == EAFNOSUPPORT ? listen_at(&old, sizeof old) : listener;
}

int cairn_link_listen(const cairn_world *world, cairn_error *error) {
    struct sockaddr_un local = local_address(world);
    int listener = world->hosts.count ? -1 : listen_at(&local, sizeof local);
    for (int choice = 0; world->hosts.count && listener < 0 && choice < PORTS; choice++)
        listener = listen_on_port(port_of(world, choice));
    if (listener < 0)
        cairn_error_set(error, CAIRN_FAILED, "cannot listen for the other ranks: %s%s", strerror(errno),
                        errno == EADDRINUSE ? "\n  is another run starting with the same MASTER_PORT?" : "");
    return listener;
}

/* A Unix socket without a file has no permissions, so each end checks who the other is. */
static int make_ready(int link) {
    struct sockaddr_storage address = {0};
    struct ucred peer = {0};
    getsockname(link, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    if (address.ss_family != AF_UNIX) {
        set_option(link, IPPROTO_TCP, TCP_NODELAY, 1);
        return link;
    }
    if (!getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) && peer.uid == geteuid())
        return link;
    errno = EACCES;
    return discard(link);
}

int cairn_link_accept(int listener) {
    int link = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    return link < 0 ? -1 : make_ready(link);
}

static int connect_to(const struct sockaddr *address, socklen_t bytes) {
    int link = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link < 0)
        return -1;
    setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS}, sizeof(struct timeval));
    return connect(link, address, bytes) ? discard(link) : make_ready(link);
}

static int connect_to_host(const char *host, int port, const char **obstacle) {
    char service[8];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *found;
    int status = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found), link = -1;
    if (status) {
        *obstacle = gai_strerror(status);
        return -1;
    }
    for (const struct addrinfo *at = found; at && link < 0; at = at->ai_next)
        link = connect_to(at->ai_addr, at->ai_addrlen);
    *obstacle = strerror(errno == EINPROGRESS ? ETIMEDOUT : errno);
    freeaddrinfo(found);
    return link;
}

int cairn_link_places(const cairn_world *world) {
    return world->hosts.count ? world->hosts.count * PORTS : 1;
}

int cairn_link_connect(const cairn_world *world, int attempt, const char **obstacle) {
    int hosts = world->hosts.count;
    if (hosts)
        return connect_to_host(world->hosts.at[attempt % hosts], port_of(world, attempt / hosts % PORTS), obstacle);
    struct sockaddr_un local = local_address(world);
    int link = connect_to((struct sockaddr *)&local, sizeof local);
    *obstacle = strerror(errno);
    return link;
}

cairn_address cairn_link_address(int link) {
    static const char mapped[] = "::ffff:"; /* how an IPv6 socket shows an IPv4 address */
    struct sockaddr_storage own = {0};
    socklen_t bytes = sizeof own;
    cairn_address found, address = {""};
    if (getsockname(link, (struct sockaddr *)&own, &bytes) || own.ss_family == AF_UNIX ||
        getnameinfo((struct sockaddr *)&own, bytes, found.text, sizeof found.text, NULL, 0, NI_NUMERICHOST))
        return address;
    const char *text = found.text + (strncmp(found.text, mapped, strlen(mapped)) ? 0 : strlen(mapped));
    if (!cairn_is_loopback(text))
        snprintf(address.text, sizeof address.text, "%s", text);
    return address;
}

static bool transfer(int link, char *data, size_t bytes, short direction, double seconds) {
    for (double deadline = cairn_seconds() + seconds; bytes;) {
        ssize_t moved = direction == POLLOUT ? send(link, data, bytes, MSG_DONTWAIT | MSG_NOSIGNAL)
                                             : recv(link, data, bytes, MSG_DONTWAIT);
        if (moved > 0) {
            data += moved;
            bytes -= (size_t)moved;
            continue;
        }
        double left = deadline - cairn_seconds();
        if (!moved || errno != EAGAIN || left <= 0)
            return false;
        poll(&(struct pollfd){link, direction, 0}, 1, (int)(1e3 * left) + 1);
    }
    return true;
}

bool cairn_link_send(int link, const void *data, size_t bytes, double seconds) {
    return transfer(link, (char *)data, bytes, POLLOUT, seconds);
}

bool cairn_link_receive(int link, void *data, size_t bytes, double seconds) {
    return transfer(link, data, bytes, POLLIN, seconds);
}
