#include "launcher/supervisor/socket_owner.h"

#include "common/memory.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

/* The command can open any number of descriptors, and the search blocks the terminal relay. */
enum { MAX_DESCRIPTORS = 20000 };

/* Returns the inode of the socket with this local port in /proc/PID/net/TABLE, or 0. */
static ino_t find_socket_inode(pid_t init, const char *table, uint16_t port)
{
    AUTO_FREE char *path = memory_format("/proc/%d/net/%s", init, table);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        char local[5];
        char inode[21];
        /* The columns are: slot, local ADDRESS:PORT, remote, state, five more, and the inode. */
        if (sscanf(line, "%*s %*[^:]:%4s %*s %*s %*s %*s %*s %*s %*s %20s", local, inode) != 2)
            continue;
        if (strtoul(local, NULL, 16) == port && strcmp(inode, "0") != 0)
            return strtoull(inode, NULL, 10);
    }
    return 0;
}

/* `process` is an open /proc/PID. Each entry of its fd folder uses up one unit of `budget`. */
static bool has_descriptor(int process, const char *link, size_t *budget)
{
    const int fd = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    DIR *listing = fdopendir(fd);
    if (!listing)
        return false;
    bool found = false;
    while (!found && *budget > 0) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        char target[64] = {0};
        if (readlinkat(fd, entry->d_name, target, sizeof target - 1) > 0)
            found = strcmp(target, link) == 0;
        --*budget;
    }
    closedir(listing);
    return found;
}

static bool is_in_other_netns(int process, const struct stat *our_netns)
{
    struct stat netns;
    if (fstatat(process, "ns/net", &netns, 0) < 0)
        return false;
    return netns.st_ino != our_netns->st_ino;
}

static void read_name(int process, char out[PROMPT_PROGRAM_SIZE])
{
    AUTO_CLOSE const int fd = openat(process, "comm", O_RDONLY | O_CLOEXEC);
    const ssize_t length = read(fd, out, PROMPT_PROGRAM_SIZE);
    out[length > 0 ? length - 1 : 0] = '\0';
    /* With no dot, colon or space, the name cannot pass for a host or for the prompt's own text. */
    for (char *c = out; *c; c++)
        *c = (char)(isascii(*c) && (isalnum(*c) || *c == '-' || *c == '+') ? *c : '_');
}

void socket_owner_find(pid_t init, uint16_t port, char out[PROMPT_PROGRAM_SIZE])
{
    *out = '\0';
    ino_t inode = find_socket_inode(init, "tcp", port);
    if (!inode)
        inode = find_socket_inode(init, "tcp6", port);
    if (!inode)
        return;
    struct stat our_netns;
    if (stat("/proc/self/ns/net", &our_netns) < 0)
        return;
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    AUTO_FREE char *link = memory_format("socket:[%ju]", (uintmax_t)inode);
    size_t budget = MAX_DESCRIPTORS;
    while (!*out && budget > 0) {
        const struct dirent *entry = readdir(processes);
        if (!entry)
            break;
        if (!isdigit(entry->d_name[0]))
            continue;
        AUTO_CLOSE const int process = openat(dirfd(processes), entry->d_name, O_PATH | O_CLOEXEC);
        if (process < 0)
            continue;
        if (!is_in_other_netns(process, &our_netns))
            continue;
        if (has_descriptor(process, link, &budget))
            read_name(process, out);
    }
    closedir(processes);
}
