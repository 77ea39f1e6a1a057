/*
 * Pipes for splice. They count against a per-user limit past which all of that user's new pipes
 * shrink, so there are few, they are lent only while data is in flight, and idle ones are closed.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

enum { PIPES_MAX = 8, PIPES_CAPACITY = 512 * 1024 };

struct pipe {
    int read_end;
    int write_end;
};

struct pipes {
    struct pipe spare[PIPES_MAX];
    size_t spare_count;
    size_t lent_count;
    struct event *sweeper;
};

void pipes_init(struct pipes *pipes, struct event_base *base);

/* Fails when there is none to be had. The caller then copies. */
bool pipes_borrow(struct pipes *pipes, struct pipe *out);

/* Takes a pipe back. One that is not empty is closed. */
void pipes_return(struct pipes *pipes, struct pipe pipe, bool empty);

void pipes_free(struct pipes *pipes);
