/* Packets on a SOCK_SEQPACKET socket that carry several descriptors. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { PACKET_MAX_FDS = 4 };

struct packet_fds {
    int items[PACKET_MAX_FDS];
    size_t count;
};

#define AUTO_PACKET_FDS __attribute__((cleanup(packet_close_fds)))

/* Sends a packet that is not empty. `fds` may be NULL. */
bool packet_send(int socket, void *content, size_t length, const struct packet_fds *fds);

/* Like recv(2). `fds` gets the descriptors for the caller to close, or is NULL to discard them. */
ssize_t packet_receive(int socket, void *content, size_t size, struct packet_fds *fds);

/* Waits for a packet, and fails unless it has `size` bytes. No other call here blocks. */
bool packet_await(int socket, void *content, size_t size, struct packet_fds *fds);

void packet_close_fds(struct packet_fds *fds);
