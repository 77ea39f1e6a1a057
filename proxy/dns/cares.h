/* A c-ares channel on the event loop, made anew whenever the system's resolver settings change. */
#pragma once

#include <ares.h>
#include <event2/event.h>

struct cares_channel;

struct cares_channel *cares_new(struct event_base *base);

/*
 * Looks up both address families of exactly this name. The callback may run before this returns.
 * Its status is ARES_EDESTRUCTION if the settings changed meanwhile.
 */
void cares_look_up(struct cares_channel *channel, const char *name, ares_addrinfo_callback callback,
                   void *context);

void cares_free(struct cares_channel *channel);
