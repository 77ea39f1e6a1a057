/* Finds a project's HTTPS remotes in git's config, as git would rewrite their URLs. */
#pragma once

#include "allowlist/host.h"
#include "launcher/run/host_git.h"

struct git_remote {
    char *url;   /* may hold a login, so it is never printed */
    char *shown; /* the URL without a login */
    char *path;  /* decoded, with no slash at either end */
    char *user;  /* decoded; "" unless it stands in the remote's own setting */
    struct destination destination;
    uint16_t ssh_port;                     /* 0 unless the URL was made from one for ssh */
    bool has_password;                     /* in the remote's own setting */
    const struct host_git_setting *source; /* the remote's own setting */
};

struct git_remotes {
    struct git_remote *items;
    size_t count;
};

#define AUTO_GIT_REMOTES __attribute__((cleanup(git_remotes_free)))

enum git_remotes_ssh { GIT_REMOTES_SKIP_SSH, GIT_REMOTES_SSH_AS_HTTPS };

/*
 * Lists the URLs for fetching and pushing, and those of initialised submodules. Applies only the
 * user's own insteadOf settings. Fails at the limit, with the remotes so far in `out`.
 */
bool git_remotes_list(const struct host_git_config *config, enum git_remotes_ssh ssh,
                      struct git_remotes *out, struct error *error);

void git_remotes_free(struct git_remotes *remotes);
