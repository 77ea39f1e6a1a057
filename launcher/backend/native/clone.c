#include "launcher/backend/native/clone.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How glibc describes a field of its own structures to debuggers. */
struct field_description {
    uint32_t bits;
    uint32_t count;
    uint32_t offset;
};

/* Returns glibc's copy of this thread's id, which is in the structure that pthread_t points to. */
static pid_t *find_thread_id(void)
{
    const struct field_description *field = dlsym(RTLD_DEFAULT, "_thread_db_pthread_tid");
    if (!field)
        return NULL;
    pid_t *id = (pid_t *)(pthread_self() + field->offset);
    return *id == gettid() ? id : NULL;
}

pid_t clone_process(int flags)
{
    pid_t *thread_id = find_thread_id();
    void *robust_list = NULL;
    size_t robust_size = 0;
    syscall(SYS_get_robust_list, 0, &robust_list, &robust_size);

    const pid_t pid = (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid != 0)
        return pid;
    if (thread_id)
        *thread_id = gettid();
    if (robust_list)
        syscall(SYS_set_robust_list, robust_list, robust_size);
    return 0;
}

bool clone_can_start_threads(void)
{
    return find_thread_id() != NULL;
}
