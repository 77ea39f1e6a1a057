/*
 * The start of a git-receive-pack request, up to its pack, and the report that answers one. See
 * gitprotocol-pack(5). Only the forms that git's own client sends are valid.
 */
#pragma once

#include "allowlist/requests/operation.h"
#include "common/buffer.h"

enum { GIT_PUSH_MAX_REF = 1024 };

struct git_push_features {
    bool wants_report;
    bool wants_side_band;
    bool acts_beyond_refs; /* a push option asks the forge to merge, or to change the repository */
};

/*
 * Appends the refs to those of `out`, whatever the result. `is_whole` says that no bytes follow.
 * A request with no refs, such as git's probe, is done only if it ends after its commands.
 */
enum parse_result git_push_parse(struct reader bytes, bool is_whole, struct operation_content *out,
                                 struct git_push_features *features);

/* Adds one rejected ref to a report. `why` is one line. */
void git_push_add_rejection(struct buffer *report, const char *ref, const char *why);

/* Writes the response's body. git shows `message` after "remote:", if it asked for a side band. */
void git_push_write_response(const struct git_push_features *features, struct reader report,
                             struct reader message, struct buffer *out);
