/* A c-ares channel on the event loop, recreated whenever resolv.conf changes. */
#pragma once

#include <ares.h>
#include <event2/event.h>

struct cares_channel;

struct cares_channel *cares_new(struct event_base *base);

/*
 * Looks up both address families of exactly this name. The callback may run before the call
 * returns. The callback's status is ARES_EDESTRUCTION if resolv.conf changed during the lookup.
 */
void cares_look_up(struct cares_channel *channel, const char *name, ares_addrinfo_callback callback,
                   void *context);

void cares_free(struct cares_channel *channel);
