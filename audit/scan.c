#include "audit/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

const char *scan_text(const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

uint64_t scan_number(const json_t *record, const char *key)
{
    const json_int_t number = json_integer_value(json_object_get(record, key));
    return number > 0 ? (uint64_t)number : 0;
}

/* Returns NULL for a blank or damaged line, and counts the damaged ones. */
static json_t *parse_record(struct scan *scan, struct reader line)
{
    reader_skip(&line, "\xef\xbb\xbf");
    line = reader_trimmed(line);
    if (scan->overlong) {
        scan->damaged++;
        return NULL;
    }
    if (line.length == 0 || reader_is(line, "\r"))
        return NULL;
    json_t *record = json_loadb(line.data, line.length, 0, NULL);
    if (scan_number(record, "v") && *scan_text(record, "event"))
        return record;
    json_decref(record);
    scan->damaged++;
    return NULL;
}

static json_t *take_line(struct scan *scan, size_t length, size_t ending)
{
    json_t *record = parse_record(scan, (struct reader){buffer_bytes(&scan->pending).data, length});
    buffer_drop(&scan->pending, length + ending);
    scan->searched = 0;
    scan->overlong = false;
    return record;
}

static bool read_more(struct scan *scan)
{
    if (scan->pending.length > SCAN_MAX_LINE) {
        buffer_free(&scan->pending);
        scan->overlong = true;
    }
    scan->searched = scan->pending.length;
    char bytes[READ_SIZE];
    const ssize_t count = read(scan->fd, bytes, sizeof bytes);
    if (count < 0)
        scan->error = errno;
    buffer_add(&scan->pending, bytes, count > 0 ? (size_t)count : 0);
    return count > 0;
}

json_t *scan_next(struct scan *scan, bool growing)
{
    json_t *record = NULL;
    while (!record) {
        const struct reader bytes = buffer_bytes(&scan->pending);
        const char *end = memchr(bytes.data + scan->searched, '\n', bytes.length - scan->searched);
        if (end) {
            record = take_line(scan, (size_t)(end - bytes.data), 1);
            continue;
        }
        if (read_more(scan))
            continue;
        if (growing)
            return NULL;
        return take_line(scan, scan->pending.length, 0);
    }
    return record;
}

void scan_close(struct scan *scan)
{
    buffer_free(&scan->pending);
    close(scan->fd);
}

bool scan_is_live(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(fd, F_OFD_GETLK, &lock) < 0)
        return true;
    return lock.l_type != F_UNLCK;
}
