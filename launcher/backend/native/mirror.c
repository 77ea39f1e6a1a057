#include "launcher/backend/native/mirror.h"

#include "launcher/backend/native/clone.h"
#include "launcher/backend/native/mount_api.h"
#include "launcher/fs/mirror_children.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

/* With fewer entries, a second thread would take longer to start than it could save. */
enum { MIN_ENTRIES_FOR_THREAD = 48 };

struct mirror {
    int source;
    int folder;
    struct mirror_children children;
    atomic_size_t next; /* the first child that no thread has taken */
};

/* A file that vanishes or changes while its folder is being mirrored is left out. */
static bool mirror_child(const struct mirror *mirror, const struct mirror_child *child)
{
    const char *name = basename(child->path);
    if (child->type == DT_LNK || child->type == DT_UNKNOWN) {
        char target[PATH_MAX] = {0};
        if (readlinkat(mirror->source, name, target, sizeof target - 1) > 0)
            return symlinkat(target, mirror->folder, name) == 0;
    }
    AUTO_CLOSE const int tree = mount_api_clone(mirror->source, name);
    if (mount_api_make_and_attach(tree, mirror->folder, name))
        return true;
    return errno == ENOENT || errno == EACCES || errno == ENOTCONN;
}

static void *mount_children(void *context)
{
    struct mirror *mirror = context;
    for (size_t i = mirror->next++; i < mirror->children.count; i = mirror->next++) {
        if (!mirror_child(mirror, &mirror->children.items[i]))
            error_fatal("cannot mount %s in the sandbox: %m", mirror->children.items[i].path);
    }
    return NULL;
}

/* The children do not depend on each other, so two threads can mount them in any order. */
void mirror_fill(const struct mount_plan *plan, const char *path, int source, int folder)
{
    struct mirror mirror = {.source = source, .folder = folder};
    if (!mirror_children_list(plan, path, source, &mirror.children))
        error_fatal("cannot list %s in the sandbox: %m", path);
    pthread_t thread;
    bool has_thread = false;
    if (mirror.children.count >= MIN_ENTRIES_FOR_THREAD && clone_can_start_threads())
        has_thread = pthread_create(&thread, NULL, mount_children, &mirror) == 0;
    mount_children(&mirror);
    errno = has_thread ? pthread_join(thread, NULL) : 0;
    if (errno != 0)
        error_fatal("cannot wait for a thread: %m");
    mirror_children_free(&mirror.children);
}
