/* A c-ares channel on the event loop, recreated whenever resolv.conf changes. */
#pragma once

/* The successor of ares_query is missing from the versions that distributions still ship. */
#define CARES_NO_DEPRECATED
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

/* Like cares_look_up, for the records of one type. The callback gets the server's whole reply. */
void cares_query(struct cares_channel *channel, const char *name, int type, ares_callback callback,
                 void *context);

void cares_free(struct cares_channel *channel);
