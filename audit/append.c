#include "audit/append.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_READ_BACK = 16 * 1024 * 1024 };

enum append_result append_line(int fd, struct reader line)
{
    const ssize_t written = write(fd, line.data, line.length);
    if (written < 0)
        return APPEND_FAILED;
    if ((size_t)written == line.length)
        return APPEND_DONE;
    errno = ENOSPC;
    return (size_t)written + 1 == line.length ? APPEND_NO_NEWLINE : APPEND_FAILED;
}

/*
 * fstat can see a size in the middle of another worker's record. lseek waits for a write through
 * the same open file to end.
 */
static off_t file_size(int fd)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    return size < 0 ? 0 : size;
}

static bool ends_mid_line(int fd, off_t size)
{
    char last = '\n';
    if (size == 0)
        return false;
    if (pread(fd, &last, 1, size - 1) != 1)
        return false;
    return last != '\n';
}

/*
 * Tells whether another writer put half a line in front of `line`. `start` is the size that the
 * file had before `line` was written.
 */
static bool follows_partial_line(int fd, struct reader line, off_t start)
{
    const off_t added = file_size(fd) - start;
    if (added <= (off_t)line.length || added > MAX_READ_BACK)
        return false;
    AUTO_FREE char *bytes = memory_zeroed((size_t)added);
    const ssize_t length = pread(fd, bytes, (size_t)added, start);
    const char *found = memmem(bytes, length > 0 ? (size_t)length : 0, line.data, line.length);
    return found && found > bytes && found[-1] != '\n';
}

enum append_result append_line_checked(int fd, struct reader line)
{
    AUTO_BUFFER struct buffer separated = {0};
    buffer_add(&separated, "\n", 1);
    buffer_add(&separated, line.data, line.length);

    const off_t start = file_size(fd);
    if (ends_mid_line(fd, start))
        return append_line(fd, buffer_bytes(&separated));
    const enum append_result result = append_line(fd, line);
    if (result != APPEND_DONE)
        return result;
    if (!follows_partial_line(fd, line, start))
        return APPEND_DONE;
    /* The first copy is now the end of a damaged line, which readers skip. */
    return append_line(fd, buffer_bytes(&separated));
}
