#include "launcher/confine/seccomp.h"

#include "common/memory.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Debian 12's headers lack these. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/* The kernel ignores the upper half of an `int` argument, so a filter has to as well. */
#define INT_IS(index, value) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, UINT32_MAX, value)
#define HAS_FLAG(index, flag) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, flag, flag)
#define LACKS_FLAGS(index, flags) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, flags, 0)

/* libseccomp returns a negative errno on failure. */
static void check(int result)
{
    errno = -result;
    if (result < 0)
        error_fatal("cannot set up the seccomp filter: %m");
}

static void add_all(scmp_filter_ctx filter, uint32_t action, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(seccomp_rule_add(filter, action, calls[i], 0));
}

static void add_if(scmp_filter_ctx filter, uint32_t action, int call, struct scmp_arg_cmp condition)
{
    check(seccomp_rule_add_array(filter, action, call, 1, &condition));
}

/* Families such as vsock bypass network namespaces, and rare ones add kernel attack surface. */
static void limit_socket_families(scmp_filter_ctx filter)
{
    const uint32_t refuse = SCMP_ACT_ERRNO(EAFNOSUPPORT);
    add_if(filter, refuse, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0));
    for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; family++) {
        if (family != AF_INET6)
            add_if(filter, refuse, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, family, 0));
    }
}

static void limit_namespaces(scmp_filter_ctx filter, scmp_datum_t flag)
{
    add_if(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), HAS_FLAG(0, flag));
    add_if(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), HAS_FLAG(0, flag));
}

uint32_t seccomp_32_bit_architecture(void)
{
    const uint32_t native = seccomp_arch_native();
    if (native == SCMP_ARCH_X86_64)
        return SCMP_ARCH_X86;
    return native == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : native;
}

static scmp_filter_ctx new_command_filter(void)
{
    scmp_filter_ctx filter = memory_checked(seccomp_init(SCMP_ACT_ALLOW));
    if (seccomp_32_bit_architecture() != seccomp_arch_native())
        check(seccomp_arch_add(filter, seccomp_32_bit_architecture()));
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
    return filter;
}

/* Releases the filter, and returns a memfd with its code. */
static int compile(scmp_filter_ctx filter)
{
    const int fd = memfd_create("seccomp", MFD_CLOEXEC);
    if (fd < 0)
        check(-errno);
    check(seccomp_export_bpf(filter, fd));
    seccomp_release(filter);
    return fd;
}

int seccomp_compile_for_command(bool nested_userns)
{
    /* ENOSYS makes programs fall back. clone3 keeps its flags where a filter cannot read them. */
    static const int UNAVAILABLE[] = {
        SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register),
        SCMP_SYS(add_key),        SCMP_SYS(request_key),    SCMP_SYS(keyctl),
        SCMP_SYS(clone3),
    };
    static const int MOUNTING[] = {SCMP_SYS(setns), SCMP_SYS(open_tree), SCMP_SYS(fsopen)};
    scmp_filter_ctx filter = new_command_filter();
    add_all(filter, SCMP_ACT_ERRNO(ENOSYS), UNAVAILABLE, COUNT_OF(UNAVAILABLE));
    add_if(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), INT_IS(1, TIOCSTI));
    add_if(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), INT_IS(1, TIOCLINUX));
    limit_socket_families(filter);
    /* An overmount that init restores would not reach a mount namespace that the command made. */
    limit_namespaces(filter, CLONE_NEWNS);
    add_all(filter, SCMP_ACT_ERRNO(EPERM), MOUNTING, COUNT_OF(MOUNTING));
    if (!nested_userns)
        limit_namespaces(filter, CLONE_NEWUSER);
    return compile(filter);
}

static int load(int fd, unsigned long flags)
{
    struct sock_filter code[BPF_MAXINSNS];
    const ssize_t size = pread(fd, code, sizeof code, 0);
    if (size <= 0)
        error_fatal("cannot load the seccomp filter: %m");
    const struct sock_fprog program = {(unsigned short)((size_t)size / sizeof *code), code};
    if (flags == 0)
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

void seccomp_load_compiled(int fd)
{
    if (load(fd, 0) < 0)
        error_fatal("cannot load the seccomp filter: %m");
}

int seccomp_listen(const char *const *calls, size_t count)
{
    scmp_filter_ctx filter = new_command_filter();
    for (size_t i = 0; i < count; i++)
        check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(calls[i]), 0));
    AUTO_CLOSE const int code = compile(filter);
    /* From Linux 5.19, a signal need not interrupt a call that the listener is looking at. */
    int listener =
        load(code, SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    if (listener < 0 && errno == EINVAL)
        listener = load(code, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listener < 0 && errno == EBUSY)
        error_fatal("--trace cannot work here: another program has a seccomp listener on sbx-net");
    if (listener < 0)
        error_fatal("cannot load the seccomp filter for --trace: %m");
    return listener;
}

void seccomp_wake_directly(int listener)
{
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
}

static void allow_proxy_sockets(scmp_filter_ctx filter)
{
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_INET, 0));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_INET6, 0));
    check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 2,
                           SCMP_A0(SCMP_CMP_EQ, AF_NETLINK, 0),
                           SCMP_A2(SCMP_CMP_EQ, NETLINK_ROUTE, 0)));
    /* These pairs are for the TLS helper. Unlike datagram sockets, they can reach no third party.
     */
    static const scmp_datum_t PAIR_TYPES[] = {SOCK_STREAM, SOCK_SEQPACKET};
    for (size_t i = 0; i < COUNT_OF(PAIR_TYPES); i++)
        check(seccomp_rule_add(
            filter, SCMP_ACT_ALLOW, SCMP_SYS(socketpair), 2, SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0),
            SCMP_A1(SCMP_CMP_EQ, PAIR_TYPES[i] | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
}

void seccomp_confine_proxy(void)
{
    /* clang-format off */
    static const int NEEDED[] = {
        SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(close), SCMP_SYS(lseek),
        SCMP_SYS(fstat), SCMP_SYS(newfstatat), SCMP_SYS(statx), SCMP_SYS(pipe2), SCMP_SYS(splice),
        SCMP_SYS(accept4), SCMP_SYS(bind), SCMP_SYS(connect), SCMP_SYS(shutdown), SCMP_SYS(sendto),
        SCMP_SYS(sendmsg), SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(getsockname),
        SCMP_SYS(getsockopt), SCMP_SYS(setsockopt), SCMP_SYS(epoll_create1), SCMP_SYS(epoll_ctl),
        SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait), SCMP_SYS(poll), SCMP_SYS(ppoll),
        SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(futex),
        SCMP_SYS(getrandom), SCMP_SYS(getpid), SCMP_SYS(getuid), SCMP_SYS(geteuid),
        SCMP_SYS(getgid), SCMP_SYS(getegid), SCMP_SYS(uname), SCMP_SYS(clock_gettime),
        SCMP_SYS(gettimeofday), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
        SCMP_SYS(getpeername), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group),
        SCMP_SYS(pread64),     /* to see whether the log ends in half a line */
        SCMP_SYS(sigaltstack), /* for ASan */
    };
    /* clang-format on */
    static const scmp_datum_t FCNTL_COMMANDS[] = {F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_SETPIPE_SZ};
    scmp_filter_ctx filter = memory_checked(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
    add_all(filter, SCMP_ACT_ALLOW, NEEDED, COUNT_OF(NEEDED));
    allow_proxy_sockets(filter);
    for (size_t i = 0; i < COUNT_OF(FCNTL_COMMANDS); i++)
        add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, FCNTL_COMMANDS[i], 0));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), LACKS_FLAGS(2, O_ACCMODE | O_CREAT | O_TRUNC));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), LACKS_FLAGS(2, PROT_EXEC));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(mprotect), LACKS_FLAGS(2, PROT_EXEC));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), SCMP_A0(SCMP_CMP_EQ, 0, 0));
    check(seccomp_load(filter));
    seccomp_release(filter);
}

void seccomp_confine_responder(void)
{
    /* clang-format off */
    static const int NEEDED[] = {
        SCMP_SYS(read), SCMP_SYS(sendto), SCMP_SYS(recvfrom), SCMP_SYS(close), SCMP_SYS(poll),
        SCMP_SYS(ppoll), SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise),
        SCMP_SYS(getrandom), SCMP_SYS(clock_gettime), SCMP_SYS(restart_syscall),
        SCMP_SYS(exit_group),
    };
    /* clang-format on */
    scmp_filter_ctx filter = memory_checked(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
    add_all(filter, SCMP_ACT_ALLOW, NEEDED, COUNT_OF(NEEDED));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), LACKS_FLAGS(2, PROT_EXEC));
    check(seccomp_load(filter));
    seccomp_release(filter);
}

void seccomp_confine_tracer(void)
{
    /* clang-format off */
    static const int NEEDED[] = {
        SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(close), SCMP_SYS(lseek),
        SCMP_SYS(fstat), SCMP_SYS(newfstatat), SCMP_SYS(statx), SCMP_SYS(readlink),
        SCMP_SYS(readlinkat), SCMP_SYS(faccessat), SCMP_SYS(faccessat2), SCMP_SYS(openat2),
        SCMP_SYS(process_vm_readv), SCMP_SYS(pidfd_open), SCMP_SYS(pidfd_getfd),
        SCMP_SYS(getsockopt), SCMP_SYS(sendmsg), SCMP_SYS(recvmsg), SCMP_SYS(poll), SCMP_SYS(ppoll),
        SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(futex),
        SCMP_SYS(getrandom), SCMP_SYS(getpid), SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday),
        SCMP_SYS(rt_sigprocmask), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group),
        SCMP_SYS(sigaltstack), /* for ASan */
    };
    /* clang-format on */
    static const scmp_datum_t REQUESTS[] = {SECCOMP_IOCTL_NOTIF_RECV, SECCOMP_IOCTL_NOTIF_SEND,
                                            SECCOMP_IOCTL_NOTIF_ID_VALID,
                                            SECCOMP_IOCTL_NOTIF_SET_FLAGS};
    scmp_filter_ctx filter = memory_checked(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
    add_all(filter, SCMP_ACT_ALLOW, NEEDED, COUNT_OF(NEEDED));
    for (size_t i = 0; i < COUNT_OF(REQUESTS); i++)
        add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), INT_IS(1, REQUESTS[i]));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), LACKS_FLAGS(2, O_ACCMODE | O_CREAT | O_TRUNC));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), LACKS_FLAGS(2, PROT_EXEC));
    add_if(filter, SCMP_ACT_ALLOW, SCMP_SYS(mprotect), LACKS_FLAGS(2, PROT_EXEC));
    check(seccomp_load(filter));
    seccomp_release(filter);
}
