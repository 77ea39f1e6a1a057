#include "launcher/backend/native/clone.h"

#include "tests/unit/support.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

static pid_t bare_clone(int flags)
{
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
}

/* glibc derives the clock from its stored thread id, and the kernel refuses another process's id.
 */
static bool knows_own_thread(void)
{
    clockid_t clock;
    if (pthread_getcpuclockid(pthread_self(), &clock) != 0)
        return false;
    return clock_gettime(clock, &(struct timespec){0}) == 0;
}

static bool holds_in_child(pid_t (*start)(int flags), bool (*check)(void))
{
    const pid_t child = start(0);
    if (child == 0)
        syscall(SYS_exit_group, !check());
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return status == 0;
}

TEST(clone, libc_knows_the_childs_thread_as_it_does_not_after_the_bare_call)
{
    cr_expect(holds_in_child(clone_process, knows_own_thread));
    cr_expect(holds_in_child(clone_process, clone_can_start_threads));
    cr_expect(!holds_in_child(bare_clone, knows_own_thread));
    cr_expect(!holds_in_child(bare_clone, clone_can_start_threads));
}

TEST(clone, a_robust_mutex_tells_that_the_child_died_holding_it)
{
    pthread_mutex_t *mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert(mutex != MAP_FAILED);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    const pid_t child = clone_process(0);
    if (child == 0)
        syscall(SYS_exit_group, pthread_mutex_lock(mutex));
    cr_assert(waitpid(child, NULL, 0) == child);
    cr_expect(pthread_mutex_trylock(mutex) == EOWNERDEAD);
}
