#include "launcher/confine/proxy_sandbox.h"

#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/util/path.h"

#include <resolv.h>
#include <sys/resource.h>

/* The rules are for folders: a file's rule is lost when a resolver file is replaced by rename. */
static void allow_resolver_files(const struct landlock *ruleset)
{
    static const char *const FILES[] = {_PATH_RESCONF, "/etc/hosts"};
    landlock_allow(ruleset, "/etc", LANDLOCK_READ);
    landlock_allow(ruleset, "/dev/urandom", LANDLOCK_READ); /* c-ares seeds its query ids there */
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", FILES[i], &path, NULL))
            continue;
        if (!path_go_up(path.text))
            continue;
        if (strcmp(path.text, "/") != 0)
            landlock_allow(ruleset, path.text, LANDLOCK_READ);
    }
}

void proxy_sandbox_enter(const struct sandbox_features *features)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    privileges_drop();
    if (features->landlock_abi > 0) {
        const struct landlock ruleset = landlock_begin(features->landlock_abi);
        allow_resolver_files(&ruleset);
        landlock_enforce(&ruleset);
    }
    if (features->seccomp)
        seccomp_confine_proxy();
}
