/* A link that the command wants opened on the host, and the questions about it. It does no I/O. */
#pragma once

#include "allowlist/host.h"

/* With our words around it, a link fits into one atomic write to a pipe. */
enum { LINK_MAX_LENGTH = 4000 };

struct link {
    char url[LINK_MAX_LENGTH + 1]; /* only the characters of RFC 3986 */
    struct destination destination;
    uint16_t callback_port; /* the loopback port that the link names or leads back to, or 0 */
};

/* Accepts an http or https URL whose host every browser reads as we do. `error` may be NULL. */
bool link_parse(struct reader text, struct link *out, struct error *error);

/* These two return the text of a question, with CR LF at the end of each line. */
char *link_open_question(const struct link *link);
char *link_publish_question(const struct link *link);
