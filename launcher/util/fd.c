#include "launcher/util/fd.h"

#include "common/error.h"

#include <limits.h>
#include <unistd.h>

void fd_close_others(const int *keep, size_t count)
{
    for (int first = STDERR_FILENO + 1;;) {
        int next = INT_MAX;
        for (size_t i = 0; i < count; i++) {
            if (keep[i] >= first && keep[i] < next)
                next = keep[i];
        }
        if (next > first) {
            if (close_range((unsigned)first, (unsigned)next - 1, 0) < 0)
                error_fatal("cannot close inherited descriptors: %m");
        }
        if (next == INT_MAX)
            return;
        first = next + 1;
    }
}

bool fd_write_all(int fd, struct reader content)
{
    while (content.length > 0) {
        const ssize_t count = write(fd, content.data, content.length);
        if (count < 0)
            return false;
        reader_take(&content, (size_t)count, NULL);
    }
    return true;
}
