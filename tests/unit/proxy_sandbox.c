#include "launcher/confine/proxy_sandbox.h"
#include "launcher/confine/landlock.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum action {
    EXECUTE,
    READ,
    LIST,
    WRITE,
    CHANGE_MODE,
    REMOVE,
    UNIX_SOCKET,
    DATAGRAM_PAIR,
    SIGNAL,
    FORK,
    MAP_CODE,
    FIRST_NEEDED,
    READ_ETC = FIRST_NEEDED,
    INET_SOCKET,
    ACTION_COUNT
};

static bool attempt(enum action action, pid_t parent)
{
    switch (action) {
    case EXECUTE:
        return execl("/bin/true", "true", NULL) == 0;
    case READ:
        return open("key", O_RDONLY) >= 0;
    case LIST:
        return open(".", O_RDONLY) >= 0;
    case WRITE:
        return open("key", O_WRONLY) >= 0;
    case CHANGE_MODE:
        return chmod("key", S_IRWXU) == 0;
    case REMOVE:
        return unlink("key") == 0;
    case UNIX_SOCKET:
        return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
    case DATAGRAM_PAIR:
        return socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, (int[2]){0}) == 0;
    case SIGNAL:
        return kill(parent, 0) == 0;
    case FORK:
        return syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL) >= 0;
    case MAP_CODE:
        return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
               MAP_FAILED;
    case READ_ETC:
        return open("/etc/passwd", O_RDONLY) >= 0;
    default:
        return socket(AF_INET, SOCK_STREAM, 0) >= 0;
    }
}

/* ABI 0 stands for no confinement. */
static bool succeeds(enum action action, int abi)
{
    write_file("key", BYTES("secret"));
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
        if (abi > 0)
            proxy_sandbox_enter(&(struct sandbox_features){.seccomp = true, .landlock_abi = abi});
        syscall(SYS_exit_group, !attempt(action, parent));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= 1);
    return status == 0;
}

TestSuite(proxy_sandbox, .fini = scratch_remove);

TEST(proxy_sandbox, the_proxy_can_do_only_what_it_needs)
{
    int newest;
    cr_assert(landlock_find_abi(0, &newest, NULL));
    scratch_enter();
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        cr_expect(succeeds(action, 0), "action %d fails even outside", action);
        cr_expect(succeeds(action, 1) == (action >= FIRST_NEEDED), "action %d at ABI 1", action);
        cr_expect(succeeds(action, newest) == (action >= FIRST_NEEDED), "action %d", action);
    }
}
