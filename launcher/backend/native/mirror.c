#include "launcher/backend/native/mirror.h"

#include "launcher/backend/native/clone.h"
#include "launcher/backend/native/mount_api.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

/* With fewer entries, a second thread would take longer to start than it could save. */
enum { MIN_ENTRIES_FOR_THREAD = 48 };

struct child {
    char *path;
    unsigned char type; /* as in struct dirent */
};

struct mirror {
    int source;
    int folder;
    struct child *children;
    size_t count;
    atomic_size_t next; /* the first child that no thread has taken */
};

/* A file that vanishes or changes while its folder is being mirrored is left out. */
static bool mirror_child(const struct mirror *mirror, const struct child *child)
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

static void *mirror_children(void *context)
{
    struct mirror *mirror = context;
    for (size_t i = mirror->next++; i < mirror->count; i = mirror->next++) {
        if (!mirror_child(mirror, &mirror->children[i]))
            error_fatal("cannot mount %s in the sandbox: %m", mirror->children[i].path);
    }
    return NULL;
}

static void list_children(struct mirror *mirror, const struct mount_plan *plan, const char *path)
{
    const int readable = openat(mirror->source, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (readable < 0 && errno == EACCES)
        return; /* The user may not list the folder, so the command finds it empty. */
    DIR *listing = readable < 0 ? NULL : fdopendir(readable);
    if (!listing)
        error_fatal("cannot list %s in the sandbox: %m", path);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (entry->d_type == DT_SOCK || entry->d_type == DT_FIFO)
            continue;
        const struct child child = {path_join(path, entry->d_name), entry->d_type};
        const bool may_be_folder = child.type == DT_DIR || child.type == DT_UNKNOWN;
        if (mount_plan_base_at(plan, child.path) ||
            (may_be_folder && mount_plan_would_reveal(plan, child.path)))
            free(child.path);
        else
            MEMORY_APPEND(mirror->children, mirror->count, child);
    }
    closedir(listing);
}

/* The children do not depend on each other, so two threads can mount them in any order. */
void mirror_fill(const struct mount_plan *plan, const char *path, int source, int folder)
{
    struct mirror mirror = {.source = source, .folder = folder};
    list_children(&mirror, plan, path);
    pthread_t thread;
    bool has_thread = false;
    if (mirror.count >= MIN_ENTRIES_FOR_THREAD && clone_can_start_threads())
        has_thread = pthread_create(&thread, NULL, mirror_children, &mirror) == 0;
    mirror_children(&mirror);
    errno = has_thread ? pthread_join(thread, NULL) : 0;
    if (errno != 0)
        error_fatal("cannot wait for a thread: %m");
    for (size_t i = 0; i < mirror.count; i++)
        free(mirror.children[i].path);
    free(mirror.children);
}
