#include "launcher/backend/container/limit_watch.h"

#include "common/message.h"
#include "launcher/confine/cgroup.h"

#include <fcntl.h>

static const struct {
    const char *file;
    const char *event;
    unsigned flag;
} EVENTS[LIMIT_WATCH_FDS] = {{"memory.events", "oom_kill", HIT_MEMORY},
                             {"pids.events", "max", HIT_PIDS}};

bool limit_watch_begin(struct limit_watch *watch, const struct limit_state *limit_state,
                       pid_t container)
{
    if (!limit_state->whole_tree)
        return true;
    watch->cgroup = cgroup_of(container);
    if (!watch->cgroup)
        return false;
    return cgroup_has_limits(watch->cgroup, &limit_state->limits);
}

void limit_watch_open(const struct limit_watch *watch, struct pollfd fds[LIMIT_WATCH_FDS])
{
    for (size_t i = 0; i < LIMIT_WATCH_FDS; i++) {
        AUTO_FREE char *path = watch->cgroup ? path_join(watch->cgroup, EVENTS[i].file) : NULL;
        fds[i] = (struct pollfd){path ? open(path, O_RDONLY | O_CLOEXEC) : -1, POLLPRI, 0};
    }
}

/*
 * The cgroup is removed with the container, so its events have to be noted as they happen. Reading
 * the file rearms the watch.
 */
unsigned limit_watch_check(const struct limit_watch *watch, struct pollfd fds[LIMIT_WATCH_FDS])
{
    unsigned hit = 0;
    for (size_t i = 0; i < LIMIT_WATCH_FDS; i++) {
        if (!fds[i].revents)
            continue;
        char first;
        if (pread(fds[i].fd, &first, 1, 0) < 0)
            fds[i].fd = -1;
        if (cgroup_count(watch->cgroup, EVENTS[i].file, EVENTS[i].event) > 0)
            hit |= EVENTS[i].flag;
    }
    return hit;
}
