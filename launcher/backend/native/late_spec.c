/*
 * The packet holds a `struct header`, and carries a memfd and the tracer's channel, if any. The
 * memfd holds the plan's entries, then all texts. Both sides are the same program, and no command
 * exists yet, so structs travel as they are.
 */
#include "launcher/backend/native/late_spec.h"

#include "launcher/util/fd.h"
#include "launcher/util/packet.h"

#include <sys/mman.h>

enum { CONTENT_FD, TRACER_FD };

/* A pointer in here or in an entry shows only whether there is a text. */
struct header {
    struct mount_plan plan;
    struct pty_request pty;
    unsigned trace_kinds;
    const char *staging;
    size_t word_count;
    size_t variable_count;
    size_t content_size;
};

/* A `length` of 0 stands for a text that ends at its first NUL. */
static void add_text(struct buffer *content, const char *text, size_t length)
{
    if (!text)
        return;
    buffer_add(content, text, length ? length : strlen(text));
    buffer_add(content, "", 1);
}

static size_t add_list(struct buffer *content, char *const *texts)
{
    size_t count = 0;
    for (; texts[count]; count++)
        add_text(content, texts[count], 0);
    return count;
}

static void write_content(const struct sandbox_spec *spec, struct header *header,
                          struct buffer *content)
{
    const struct mount_plan *plan = spec->plan;
    buffer_add(content, plan->entries, plan->count * sizeof *plan->entries);
    for (size_t i = 0; i < plan->count; i++) {
        add_text(content, plan->entries[i].path, 0);
        add_text(content, plan->entries[i].text, plan->entries[i].length);
    }
    add_text(content, spec->staging, 0);
    header->word_count = add_list(content, spec->command);
    header->variable_count = add_list(content, spec->environment);
    header->content_size = content->length;
}

bool late_spec_send(int channel, const struct sandbox_spec *spec, struct error *error)
{
    struct header header = {.plan = *spec->plan,
                            .pty = spec->pty,
                            .trace_kinds = spec->trace.kinds,
                            .staging = spec->staging};
    AUTO_BUFFER struct buffer content = {0};
    write_content(spec, &header, &content);
    AUTO_CLOSE const int file = memfd_create("plan", MFD_CLOEXEC);
    if (file < 0)
        return error_set(error, "cannot make a file for the sandbox's plan: %m");
    if (!fd_write_all(file, buffer_bytes(&content)))
        return error_set(error, "cannot write the sandbox's plan: %m");
    const struct packet_fds fds = {{[CONTENT_FD] = file, [TRACER_FD] = spec->trace.channel},
                                   spec->trace.channel < 0 ? 1 : 2};
    if (packet_send(channel, &header, sizeof header, &fds))
        return true;
    if (errno == EPIPE || errno == ECONNRESET)
        return true;
    return error_set(error, "cannot send the sandbox its plan: %m");
}

static char *take_text(char **cursor, size_t length)
{
    char *text = *cursor;
    *cursor += (length ? length : strlen(text)) + 1;
    return text;
}

static char **take_list(char **cursor, size_t count)
{
    char **texts = memory_zeroed((count + 1) * sizeof *texts);
    for (size_t i = 0; i < count; i++)
        texts[i] = take_text(cursor, 0);
    return texts;
}

/* The spec points into `content`, which stays for as long as init does. */
static void read_content(const struct header *header, void *content, struct sandbox_spec *spec)
{
    struct mount_plan *plan = memory_zeroed(sizeof *plan);
    *plan = header->plan;
    plan->entries = content;
    char *cursor = (char *)(plan->entries + plan->count);
    for (struct mount_entry *entry = content; entry < plan->entries + plan->count; entry++) {
        entry->path = take_text(&cursor, 0);
        if (entry->text)
            entry->text = take_text(&cursor, entry->length);
    }
    spec->plan = plan;
    spec->staging = header->staging ? take_text(&cursor, 0) : NULL;
    spec->command = take_list(&cursor, header->word_count);
    spec->environment = take_list(&cursor, header->variable_count);
}

void late_spec_receive(struct sandbox_spec *spec)
{
    struct header header;
    struct packet_fds fds;
    if (!packet_await(spec->supervisor, &header, sizeof header, &fds))
        _exit(ERROR_EXIT_STATUS);
    /* The kernel drops the descriptors for which there is no room. */
    if (fds.count != (header.trace_kinds ? 2 : 1))
        error_fatal("cannot receive the sandbox's plan: too many open files");
    AUTO_CLOSE const int file = fds.items[CONTENT_FD];
    void *content = mmap(NULL, header.content_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (content == MAP_FAILED)
        error_fatal("cannot read the sandbox's plan: %m");
    read_content(&header, content, spec);
    spec->pty = header.pty;
    spec->trace =
        (struct trace_hook){header.trace_kinds, header.trace_kinds ? fds.items[TRACER_FD] : -1};
}
