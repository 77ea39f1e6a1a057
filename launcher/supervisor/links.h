/*
 * The queue of links that the command wants opened in the user's browser. Each is a question on the
 * terminal, followed by one about its callback port. With nobody to ask, a link is printed.
 *
 * The terminal shows one question at a time, so approvals.c decides when it is a link's turn.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/supervisor/port_forward.h"
#include "launcher/terminal/link.h"
#include "launcher/terminal/prompt.h"

enum {
    LINKS_MAX_WAITING = 4,
    LINKS_MAX_UNOPENED = 20, /* in a row; later links are dropped */
};

enum links_question { LINKS_NO_QUESTION, LINKS_OPEN_QUESTION, LINKS_PUBLISH_QUESTION };

struct links {
    const struct grants *grants;
    const struct audit *audit;
    struct terminal *terminal; /* or NULL */
    struct port_forwards *ports;
    struct event_base *base;

    void (*on_change)(void *context); /* called when a link was queued, or has been answered */
    void *context;

    struct link *waiting; /* oldest first */
    size_t count;
    enum links_question question; /* about the oldest link */
    struct prompt prompt;
    struct event *timer;
    unsigned unopened;
    bool is_silenced;

    pid_t browser; /* the latest one, while `browser_exit` is set */
    struct event *browser_exit;
    char *browser_url;
};

/* Queues a link. Fails if the link is refused, or is only printed. `url` is not trusted. */
bool links_add(struct links *links, const char *url, bool user_is_present, struct error *error);

/* Asks about the oldest link, if there is one. No other question may be on the terminal. */
void links_ask_next(struct links *links);

/* Takes the terminal's input while `question` is set. */
void links_handle_input(struct links *links, struct reader keys, int64_t age_ms);

/* Prints the links that are still waiting. A browser that was started keeps running. */
void links_close(struct links *links);
