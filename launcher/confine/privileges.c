#include "launcher/confine/privileges.h"

#include "common/memory.h"
#include "common/text.h"

#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Shrinking the bounding set needs CAP_SETPCAP. A process without it has nothing to lose. */
void privileges_empty_bounding_set(void)
{
    for (unsigned long capability = 0;; capability++) {
        /* Reading is several times quicker than dropping, which copies the credentials. */
        if (prctl(PR_CAPBSET_READ, capability, 0, 0, 0) == 0)
            continue;
        if (prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) < 0)
            return;
    }
}

static bool drop_capabilities(void)
{
    privileges_empty_bounding_set();
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0;
}

void privileges_drop(void)
{
    if (!drop_capabilities())
        error_fatal("cannot drop privileges: %m");
    /* With no_new_privs, an exec cannot add to the permitted set, whatever the user or the file. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        error_fatal("cannot drop privileges: %m");
}

/* The kernel puts the strings of argv and environ in one block, arguments first. */
void privileges_erase_argv_and_environ(void)
{
    char *const *last = environ - 2; /* the last argument, before the NULL that ends them */
    for (char *const *variable = environ; *variable; variable++)
        last = variable;
    char *start = program_invocation_name;
    const size_t name_size = strlen(start) + 1;
    explicit_bzero(start, (size_t)(strchr(*last, '\0') - start));
    text_copy(start, name_size, "sbx-net");
    clearenv();
}
