#include "launcher/trace/calls.h"

#include "allowlist/address.h"
#include "common/text.h"
#include "launcher/confine/seccomp.h"
#include "launcher/trace/inner_path.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>

struct request {
    struct tracee tracee;
    const struct trace_call *call;
    const __u64 *arguments;
};

void calls_init(struct calls *calls)
{
    calls->root = -1;
    calls->native_architecture = seccomp_arch_native();
    const uint32_t architectures[] = {[CALLS_NATIVE] = calls->native_architecture,
                                      [CALLS_32_BIT] = seccomp_32_bit_architecture()};
    for (size_t a = 0; a < CALLS_ARCHITECTURES; a++) {
        for (size_t i = 0; i < TRACE_CALL_COUNT; i++)
            calls->numbers[a][i] =
                seccomp_syscall_resolve_name_arch(architectures[a], TRACE_CALLS[i].name);
    }
}

static const struct trace_call *find_call(const struct calls *calls,
                                          const struct seccomp_data *data)
{
    const bool is_native = data->arch == calls->native_architecture;
    for (size_t i = 0; i < TRACE_CALL_COUNT; i++) {
        if (calls->numbers[is_native ? CALLS_NATIVE : CALLS_32_BIT][i] == data->nr)
            return &TRACE_CALLS[i];
    }
    return NULL;
}

/* Returns the path in this argument, made absolute, or NULL. An empty one means the descriptor. */
static char *read_path(const struct request *request, unsigned index)
{
    char path[PATH_MAX];
    if (!tracee_read_path(&request->tracee, request->arguments[index], path))
        return NULL;
    if (*path == '/')
        return memory_string(path);
    const int fd = request->call->has_folder ? (int)request->arguments[index - 1] : AT_FDCWD;
    char folder[PATH_MAX];
    if (!tracee_descriptor_path(&request->tracee, fd, folder))
        return NULL;
    if (!*path)
        return memory_string(folder);
    return path_join(folder, text_starts_with(path, "./") ? path + strlen("./") : path);
}

/* A search of PATH tries each folder, so only a call that names a program is logged. */
static void note_program(struct calls *calls, const struct request *request, const char *path)
{
    const struct tracee *tracee = &request->tracee;
    if (!text_starts_with(path, "/memfd:") && !inner_path_is_program(calls->root, path))
        return;
    AUTO_STRINGS struct strings words = {0};
    const bool is_whole = tracee_read_words(tracee, request->arguments[request->call->path + 1],
                                            TRACE_MAX_COMMAND_READ, &words);
    char folder[PATH_MAX];
    tracee_descriptor_path(tracee, AT_FDCWD, folder);
    struct tracee_process process;
    tracee_describe(tracee, &process);
    if (!tracee_is_waiting(tracee))
        return;
    const struct audit_program start = {.pid = (uint64_t)process.inner_pid,
                                        .path = path,
                                        .cwd = folder,
                                        .caller = process.name,
                                        .is_cut = !is_whole};
    programs_log(&calls->programs, start, &words);
}

static bool is_tcp(int socket)
{
    int protocol = 0;
    getsockopt(socket, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    return protocol == IPPROTO_TCP;
}

/* A socket to a server inside is left alone, as holding it would delay its close. */
static bool may_reach_proxy(const struct calls *calls, const struct request *request)
{
    union socket_address target = {0};
    const size_t size = MIN((socklen_t)request->arguments[2], sizeof target);
    if (!tracee_read(&request->tracee, request->arguments[1], &target, size))
        return false;
    struct address address;
    uint16_t port;
    if (!address_from_socket(&target.any, &address, &port))
        return false;
    if (port == calls->proxy_ports.http || port == calls->proxy_ports.socks)
        return true;
    if (address.family == ADDRESS_V4)
        return address.bytes[0] != IN_LOOPBACKNET;
    return !address_equal(&address, &ADDRESS_LOOPBACKS[ADDRESS_V6]);
}

/*
 * The proxy knows a client by its port, which the socket does not have yet. So the proxy gets the
 * socket itself, and has it before the connection can arrive.
 */
static void note_connection(const struct calls *calls, const struct request *request)
{
    if (!may_reach_proxy(calls, request))
        return;
    struct tracee_process process;
    if (!tracee_describe(&request->tracee, &process))
        return;
    AUTO_CLOSE const int pidfd = (int)syscall(SYS_pidfd_open, process.pid, 0);
    if (!tracee_is_waiting(&request->tracee))
        return;
    AUTO_CLOSE const int socket =
        (int)syscall(SYS_pidfd_getfd, pidfd, (int)request->arguments[0], 0);
    if (!is_tcp(socket))
        return;
    struct message message = {.type = MESSAGE_CLIENT_SOCKET, .as.client = {{0}}};
    text_copy(message.as.client.program, sizeof message.as.client.program, process.name);
    message_send(calls->proxy, &message, socket);
}

static enum file_use use_of_flags(uint64_t flags)
{
    if (flags & O_CREAT)
        return flags & O_EXCL ? FILE_MAKE : FILE_WRITE;
    if (flags & O_PATH)
        return FILE_READ;
    return (flags & O_ACCMODE) == O_RDONLY ? FILE_READ : FILE_MODIFY;
}

static enum file_use use_of(const struct request *request)
{
    const uint64_t next = request->arguments[request->call->path + 1];
    uint64_t flags = 0; /* the first member of `struct open_how` */
    switch (request->call->action) {
    case TRACE_OPEN:
        return use_of_flags(next);
    case TRACE_OPEN_HOW:
        tracee_read(&request->tracee, next, &flags, sizeof flags);
        return use_of_flags(flags);
    case TRACE_CREAT:
        return FILE_WRITE;
    case TRACE_MODIFY:
        return FILE_MODIFY;
    case TRACE_MAKE:
        return FILE_MAKE;
    case TRACE_REMOVE:
    case TRACE_RENAME:
        return FILE_REMOVE;
    default:
        return FILE_READ;
    }
}

static void note_files(struct calls *calls, const struct request *request, const char *path)
{
    const struct trace_call *call = request->call;
    files_check(&calls->files, &request->tracee, calls->root, path, use_of(request));
    if (call->action != TRACE_RENAME)
        return;
    AUTO_FREE char *new_path = read_path(request, call->path + 1 + call->has_folder);
    if (new_path)
        files_check(&calls->files, &request->tracee, calls->root, new_path, FILE_REPLACE);
}

static void observe(struct calls *calls, const struct request *request, bool *has_started)
{
    if (request->call->action == TRACE_CONNECT) {
        note_connection(calls, request);
        return;
    }
    AUTO_FREE char *path = read_path(request, request->call->path);
    if (!path) {
        calls->unreadable += *has_started && (errno == EPERM || errno == EACCES);
        return;
    }
    *has_started = true;
    if (calls->root < 0)
        calls->root = tracee_open_root(&request->tracee);
    if (request->call->action == TRACE_EXECUTE && (calls->kinds & TRACE_PROGRAMS))
        note_program(calls, request, path);
    if (calls->kinds & TRACE_FILES)
        note_files(calls, request, path);
}

void calls_serve(struct calls *calls, int listener, bool *has_started)
{
    struct seccomp_notif notification = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
        return; /* A signal has interrupted the call. */
    const bool is_64_bit = notification.data.arch & __AUDIT_ARCH_64BIT;
    const struct request request = {
        .tracee = {.thread = (pid_t)notification.pid,
                   .pointer_size = is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t),
                   .listener = listener,
                   .notification = notification.id},
        .call = find_call(calls, &notification.data),
        .arguments = notification.data.args,
    };
    if (request.call)
        observe(calls, &request, has_started);
    const struct seccomp_notif_resp response = {.id = notification.id,
                                                .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
