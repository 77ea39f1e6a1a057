#include "launcher/trace/tracee.h"

#include "launcher/util/path.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/uio.h>

/* A read that stays within an aligned block of this size touches only one page. */
enum { BLOCK_SIZE = 4096 };

enum { MAX_STATUS_SIZE = 1024 * 1024, MAX_WORDS = 2048 };

bool tracee_read(const struct tracee *tracee, uint64_t address, void *out, size_t size)
{
    const struct iovec local = {out, size};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
    const struct iovec remote = {(void *)(uintptr_t)address, size};
    errno = EFAULT;
    return process_vm_readv(tracee->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* Fails with ENAMETOOLONG, and leaves the start in `out`, if the string does not fit. */
static bool read_string(const struct tracee *tracee, uint64_t address, char *out, size_t size)
{
    for (size_t used = 0; used < size;) {
        const size_t length = MIN(size - used, BLOCK_SIZE - (address + used) % BLOCK_SIZE);
        if (!tracee_read(tracee, address + used, out + used, length))
            return false;
        if (memchr(out + used, '\0', length))
            return true;
        used += length;
    }
    out[size - 1] = '\0';
    errno = ENAMETOOLONG;
    return false;
}

bool tracee_read_path(const struct tracee *tracee, uint64_t address, char out[PATH_MAX])
{
    return read_string(tracee, address, out, PATH_MAX);
}

static bool read_pointer(const struct tracee *tracee, uint64_t address, uint64_t *out)
{
    if (tracee->pointer_size == sizeof *out)
        return tracee_read(tracee, address, out, sizeof *out);
    uint32_t narrow;
    if (!tracee_read(tracee, address, &narrow, sizeof narrow))
        return false;
    *out = narrow;
    return true;
}

bool tracee_read_words(const struct tracee *tracee, uint64_t address, size_t limit,
                       struct strings *out)
{
    AUTO_FREE char *word = memory_checked(malloc(limit));
    for (; limit > 0 && out->count < MAX_WORDS; address += tracee->pointer_size) {
        uint64_t pointer;
        if (!read_pointer(tracee, address, &pointer))
            return false;
        if (pointer == 0)
            return true;
        const bool is_whole = read_string(tracee, pointer, word, limit);
        if (is_whole || errno == ENAMETOOLONG)
            memory_strings_add(out, word);
        if (!is_whole)
            return false;
        limit -= strlen(word) + 1;
    }
    return false;
}

bool tracee_descriptor_path(const struct tracee *tracee, int fd, char out[PATH_MAX])
{
    AUTO_FREE char *link = fd == AT_FDCWD ? memory_format("/proc/%d/cwd", tracee->thread)
                                          : memory_format("/proc/%d/fd/%d", tracee->thread, fd);
    const ssize_t length = readlink(link, out, PATH_MAX - 1);
    out[MAX(length, 0)] = '\0';
    return *out == '/';
}

/* The line has the process's id in each PID namespace, from ours inwards. */
static bool read_ids(pid_t thread, struct tracee_process *out)
{
    static const char FIELD[] = "\nNStgid:";
    AUTO_FREE char *path = memory_format("/proc/%d/status", thread);
    AUTO_BUFFER struct buffer status = {0};
    if (!path_read_file(path, MAX_STATUS_SIZE, &status))
        return false;
    buffer_add(&status, "", 1);
    char *ids = strstr(status.memory, FIELD);
    if (!ids)
        return false;
    out->pid = (pid_t)strtol(ids + strlen(FIELD), &ids, 10);
    out->inner_pid = (pid_t)strtol(ids, NULL, 10);
    return true;
}

bool tracee_describe(const struct tracee *tracee, struct tracee_process *out)
{
    *out = (struct tracee_process){0};
    if (!read_ids(tracee->thread, out))
        return false;
    /* The name is the process's, since threads are often named after their work. */
    AUTO_FREE char *path = memory_format("/proc/%d/comm", out->pid);
    AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = read(file, out->name, sizeof out->name);
    if (length <= 0)
        return false;
    out->name[length - 1] = '\0';
    return true;
}

int tracee_open_root(const struct tracee *tracee)
{
    AUTO_FREE char *path = memory_format("/proc/%d/root", tracee->thread);
    return open(path, O_PATH | O_CLOEXEC);
}

bool tracee_is_waiting(const struct tracee *tracee)
{
    return ioctl(tracee->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &tracee->notification) == 0;
}
