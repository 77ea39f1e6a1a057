#include "launcher/supervisor/socket_owner.h"

#include "common/memory.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

/* The command can open any number of descriptors, and the terminal waits while we look. */
enum { MAX_DESCRIPTORS = 20000 };

/* The columns are: slot, local ADDRESS:PORT, remote, state, five more, and the inode. */
static ino_t find_socket_inode(pid_t init, const char *table, uint16_t port)
{
    AUTO_FREE char *path = memory_format("/proc/%d/net/%s", init, table);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    char line[256];
    while (file && fgets(line, sizeof line, file)) {
        char local[5];
        char inode[21];
        if (sscanf(line, "%*s %*[^:]:%4s %*s %*s %*s %*s %*s %*s %*s %20s", local, inode) == 2 &&
            strtoul(local, NULL, 16) == port && strcmp(inode, "0") != 0)
            return strtoull(inode, NULL, 10);
    }
    return 0;
}

static bool has_descriptor(int process, const char *link, size_t *budget)
{
    const int fd = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    bool found = false;
    for (const struct dirent *entry; listing && !found && *budget && (entry = readdir(listing));) {
        char target[64] = {0};
        found = readlinkat(fd, entry->d_name, target, sizeof target - 1) > 0 &&
                strcmp(target, link) == 0;
        --*budget;
    }
    if (listing)
        closedir(listing);
    return found;
}

static void read_name(int process, char out[PROMPT_PROGRAM_SIZE])
{
    AUTO_CLOSE const int fd = openat(process, "comm", O_RDONLY | O_CLOEXEC);
    const ssize_t length = read(fd, out, PROMPT_PROGRAM_SIZE);
    out[length > 0 ? length - 1 : 0] = '\0';
    /* With no dot, colon or space, it can pass neither for a host nor for our own words. */
    for (char *c = out; *c; c++)
        *c = (char)(isascii(*c) && (isalnum(*c) || *c == '-' || *c == '+') ? *c : '_');
}

void socket_owner_find(pid_t init, uint16_t port, char out[PROMPT_PROGRAM_SIZE])
{
    *out = '\0';
    ino_t inode = find_socket_inode(init, "tcp", port);
    inode = inode ? inode : find_socket_inode(init, "tcp6", port);
    struct stat ours;
    DIR *processes = inode && stat("/proc/self/ns/net", &ours) == 0 ? opendir("/proc") : NULL;
    if (!processes)
        return;
    AUTO_FREE char *link = memory_format("socket:[%ju]", (uintmax_t)inode);
    size_t budget = MAX_DESCRIPTORS;
    for (const struct dirent *entry; !*out && budget && (entry = readdir(processes));) {
        AUTO_CLOSE const int process =
            isdigit(entry->d_name[0]) ? openat(dirfd(processes), entry->d_name, O_PATH | O_CLOEXEC)
                                      : -1;
        struct stat theirs;
        if (process >= 0 && fstatat(process, "ns/net", &theirs, 0) == 0 &&
            theirs.st_ino != ours.st_ino && has_descriptor(process, link, &budget))
            read_name(process, out);
    }
    closedir(processes);
}
