#include "launcher/confine/landlock.h"

#include "common/memory.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Older kernel headers lack these constants, so they are defined here under our own names. */
#define ACCESS_ABI_1 ((UINT64_C(1) << 13) - 1)
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define ACCESS_RESOLVE_UNIX (UINT64_C(1) << 16)
#define ACCESS_CONNECT_TCP UINT64_C(2)
#define SCOPE_ABSTRACT_SOCKETS UINT64_C(1)
#define SCOPE_SIGNALS UINT64_C(2)

#define ACCESS_ON_FILES                                                                          \
    (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | \
     ACCESS_TRUNCATE | ACCESS_RESOLVE_UNIX)

enum { ABI_TRUNCATE = 3, RULE_PORT = 2 };

struct ruleset_attributes {
    uint64_t handled_files;
    uint64_t handled_network;
    uint64_t scoped;
};

bool landlock_find_abi(int max, int *abi, struct error *error)
{
    const long found =
        syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (found < 0 && errno == EOPNOTSUPP)
        return error_set(error,
                         "Landlock is turned off in this kernel, so files cannot be protected.\n"
                         "Add landlock to the lsm= list on the kernel's command line.");
    if (found < 0)
        return error_set(
            error,
            "Landlock is not available (%m), so files cannot be protected.\n"
            "It needs Linux 5.13 or later and, in a container, a seccomp profile that permits it.");
    *abi = max == 0 || found < max ? (int)found : max;
    return true;
}

static struct landlock begin(int abi, bool on_host)
{
    struct ruleset_attributes attributes = {
        .handled_files = ACCESS_ABI_1 | (abi >= LANDLOCK_ABI_REFER ? ACCESS_REFER : 0) |
                         (abi >= ABI_TRUNCATE ? ACCESS_TRUNCATE : 0) |
                         (abi >= LANDLOCK_ABI_SOCKET_FILES ? ACCESS_RESOLVE_UNIX : 0),
        .handled_network = on_host && abi >= LANDLOCK_ABI_PORTS ? ACCESS_CONNECT_TCP : 0,
    };
    if (abi >= LANDLOCK_ABI_SCOPES)
        attributes.scoped = SCOPE_ABSTRACT_SOCKETS | (on_host ? SCOPE_SIGNALS : 0);
    long fd = syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    /* Some RHEL kernels lack the signal scope. We do not promise that protection, so do without. */
    if (fd < 0 && (attributes.scoped & SCOPE_SIGNALS)) {
        attributes.scoped &= ~SCOPE_SIGNALS;
        fd = syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    }
    if (fd < 0)
        error_fatal("cannot make a Landlock ruleset: %m");
    return (struct landlock){(int)fd, attributes.handled_files};
}

struct landlock landlock_begin(int abi)
{
    return begin(abi, false);
}

struct landlock landlock_begin_on_host(int abi, uint16_t port)
{
    const struct landlock ruleset = begin(abi, true);
    if (abi < LANDLOCK_ABI_PORTS)
        return ruleset;
    const uint64_t rule[] = {ACCESS_CONNECT_TCP, port};
    if (syscall(SYS_landlock_add_rule, ruleset.fd, RULE_PORT, rule, 0) < 0)
        error_fatal("cannot add a Landlock rule: %m");
    return ruleset;
}

/* Connecting to a socket that was bound inside the domain needs no access right. */
static uint64_t rights_for(enum landlock_access access)
{
    const uint64_t read = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    switch (access) {
    case LANDLOCK_LIST:
        return LANDLOCK_ACCESS_FS_READ_DIR;
    case LANDLOCK_READ:
        return read;
    case LANDLOCK_READ_EXECUTE:
        return read | LANDLOCK_ACCESS_FS_EXECUTE;
    case LANDLOCK_WRITE_EXISTING:
        return LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE;
    case LANDLOCK_CONNECT:
        return ACCESS_RESOLVE_UNIX;
    case LANDLOCK_EVERYTHING:
        break;
    }
    return (ACCESS_ABI_1 | ACCESS_REFER | ACCESS_TRUNCATE) &
           ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK);
}

static bool add_path_rule(const struct landlock *ruleset, int fd, uint64_t rights)
{
    const struct landlock_path_beneath_attr rule = {rights, fd};
    return syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

void landlock_allow_fd(const struct landlock *ruleset, int fd, enum landlock_access access)
{
    const uint64_t rights = rights_for(access) & ruleset->handled;
    if (add_path_rule(ruleset, fd, rights))
        return;
    /* The kernel refuses a folder's rights on any other file. */
    if (errno == EINVAL && add_path_rule(ruleset, fd, rights & ACCESS_ON_FILES))
        return;
    /* EBADFD means a file that Landlock does not control, such as a pipe or a socket. */
    if (errno != EBADFD)
        error_fatal("cannot add a Landlock rule: %m");
}

void landlock_allow(const struct landlock *ruleset, const char *path, enum landlock_access access)
{
    AUTO_CLOSE const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd >= 0)
        landlock_allow_fd(ruleset, fd, access);
    else if (errno != ENOENT)
        error_fatal("cannot open %s for a Landlock rule: %m", path);
}

void landlock_enforce(const struct landlock *ruleset)
{
    if (syscall(SYS_landlock_restrict_self, ruleset->fd, 0) < 0)
        error_fatal("cannot apply Landlock: %m");
    close(ruleset->fd);
}

void landlock_enter_domain(int abi)
{
    const struct ruleset_attributes attributes =
        abi >= LANDLOCK_ABI_SCOPES ? (struct ruleset_attributes){.scoped = SCOPE_ABSTRACT_SOCKETS}
                                   : (struct ruleset_attributes){.handled_files = ACCESS_REFER};
    const long fd = syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (fd < 0)
        error_fatal("cannot make a Landlock ruleset: %m");
    const struct landlock ruleset = {(int)fd, attributes.handled_files};
    if (ruleset.handled)
        landlock_allow(&ruleset, "/", LANDLOCK_EVERYTHING);
    landlock_enforce(&ruleset);
}
