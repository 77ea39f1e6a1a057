#include "launcher/backend/native/clone.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc gives the kernel the address of its copy of the thread's id, to be cleared at exit. */
static pid_t *find_thread_id(void)
{
    /* The kernel writes a pointer of its own size, which is twice ours in a 32-bit process. */
    pid_t *address[2] = {NULL, NULL};
    if (prctl(PR_GET_TID_ADDRESS, address) < 0)
        return NULL;
    return address[0] && *address[0] == gettid() ? address[0] : NULL;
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
        *thread_id = (pid_t)syscall(SYS_set_tid_address, thread_id);
    if (robust_list)
        syscall(SYS_set_robust_list, robust_list, robust_size);
    return 0;
}

bool clone_can_start_threads(void)
{
    return find_thread_id() != NULL;
}
