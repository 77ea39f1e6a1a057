#include "proxy/dns/cares.h"

#include "common/memory.h"

#include <resolv.h>
#include <sys/queue.h>
#include <sys/stat.h>

/* c-ares doubles the wait on each round, so a silent server costs seven seconds. */
enum { FIRST_TIMEOUT_MS = 1000, TRIES = 3 };

struct watch {
    struct event *event;
    LIST_ENTRY(watch) link;
};

struct cares_channel {
    struct event_base *base;
    ares_channel ares;
    struct stat resolv_conf;
    struct event *timer;
    LIST_HEAD(, watch) watches;
};

static void update_timer(struct cares_channel *channel)
{
    struct timeval storage;
    const struct timeval *wait = ares_timeout(channel->ares, NULL, &storage);
    if (wait)
        event_add(channel->timer, wait);
    else
        event_del(channel->timer);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct cares_channel *channel = context;
    if (!channel->ares)
        return;
    ares_process_fd(channel->ares, what & EV_READ ? fd : ARES_SOCKET_BAD,
                    what & EV_WRITE ? fd : ARES_SOCKET_BAD);
    update_timer(channel);
}

static void on_socket_state(void *context, ares_socket_t fd, int readable, int writable)
{
    struct cares_channel *channel = context;
    struct watch *watch;
    LIST_FOREACH(watch, &channel->watches, link) {
        if (event_get_fd(watch->event) == fd) {
            LIST_REMOVE(watch, link);
            event_free(watch->event);
            free(watch);
            break;
        }
    }
    if (!readable && !writable)
        return;
    const short what = (short)(EV_PERSIST | (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0));
    watch = memory_zeroed(sizeof *watch);
    watch->event = memory_checked(event_new(channel->base, fd, what, on_event, channel));
    event_add(watch->event, NULL);
    LIST_INSERT_HEAD(&channel->watches, watch, link);
}

struct cares_channel *cares_new(struct event_base *base)
{
    struct cares_channel *channel = memory_zeroed(sizeof *channel);
    channel->base = base;
    channel->timer = memory_checked(evtimer_new(base, on_event, channel));
    return channel;
}

static void stop(struct cares_channel *channel)
{
    if (channel->ares)
        ares_destroy(channel->ares);
    channel->ares = NULL;
}

/* Search domains are off, as they could turn an allowed name into one that is not allowed. */
static int start(struct cares_channel *channel)
{
    struct ares_options options = {
        .flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
        .ndomains = 0,
        .timeout = FIRST_TIMEOUT_MS,
        .tries = TRIES,
        .sock_state_cb = on_socket_state,
        .sock_state_cb_data = channel,
    };
    return ares_init_options(&channel->ares, &options,
                             ARES_OPT_FLAGS | ARES_OPT_DOMAINS | ARES_OPT_TIMEOUTMS |
                                 ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB);
}

static bool resolv_conf_changed(struct cares_channel *channel)
{
    const struct stat before = channel->resolv_conf;
    struct stat *now = &channel->resolv_conf;
    if (stat(_PATH_RESCONF, now) < 0)
        *now = (struct stat){0};
    return now->st_ino != before.st_ino || now->st_size != before.st_size ||
           now->st_ctim.tv_sec != before.st_ctim.tv_sec ||
           now->st_ctim.tv_nsec != before.st_ctim.tv_nsec;
}

static int prepare(struct cares_channel *channel)
{
    if (resolv_conf_changed(channel))
        stop(channel);
    if (channel->ares)
        return ARES_SUCCESS;
    const int status = start(channel);
    if (status != ARES_SUCCESS)
        channel->ares = NULL;
    return status;
}

void cares_query(struct cares_channel *channel, const char *name, int type, ares_callback callback,
                 void *context)
{
    const int status = prepare(channel);
    if (status != ARES_SUCCESS) {
        callback(context, status, 0, NULL, 0);
        return;
    }
    ares_query(channel->ares, name, ns_c_in, type, callback, context);
    update_timer(channel);
}

void cares_look_up(struct cares_channel *channel, const char *name, ares_addrinfo_callback callback,
                   void *context)
{
    const int status = prepare(channel);
    if (status != ARES_SUCCESS) {
        callback(context, status, 0, NULL);
        return;
    }
    /* Sorting would connect to each address before the address guard has checked it. */
    const struct ares_addrinfo_hints hints = {.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC};
    ares_getaddrinfo(channel->ares, name, NULL, &hints, callback, context);
    update_timer(channel);
}

void cares_free(struct cares_channel *channel)
{
    stop(channel);
    event_free(channel->timer);
    free(channel);
}
