#include "launcher/trace/programs.h"

#include "common/buffer.h"
#include "launcher/confine/trace_hook.h"
#include "launcher/trace/mask.h"

/* About the size of a record's fixed fields, and of the punctuation around one word. */
enum { RECORD_OVERHEAD = 160, WORD_OVERHEAD = 3 };

/* Words are cut after masking, so that the cut cannot leave half a secret. */
static struct strings shorten(const struct strings *words, size_t *size, bool *is_cut)
{
    struct strings kept = {0};
    for (size_t i = 0; i < words->count && *size < PROGRAMS_MAX_COMMAND; i++) {
        AUTO_FREE char *word =
            memory_checked(strndup(words->items[i], PROGRAMS_MAX_COMMAND - *size));
        memory_strings_add(&kept, word);
        *is_cut |= words->items[i][strlen(word)] != '\0';
        *size += strlen(word) + WORD_OVERHEAD;
    }
    *is_cut |= kept.count < words->count;
    return kept;
}

void programs_log(struct programs *programs, struct audit_program start,
                  const struct strings *words)
{
    if (programs->logged_size >= PROGRAMS_MAX_LOG_SIZE) {
        if (programs->unlogged++ == 0)
            audit_limit(programs->audit, "trace-programs", 1);
        return;
    }
    AUTO_STRINGS struct strings masked = mask_command(programs->secrets, words);
    size_t size = 0;
    AUTO_STRINGS struct strings kept = shorten(&masked, &size, &start.is_cut);
    AUTO_FREE char *path = mask_values(programs->secrets, start.path);
    AUTO_FREE char *folder = mask_values(programs->secrets, start.cwd);
    start.command = kept.items;
    start.path = path;
    start.cwd = folder;
    audit_program(programs->audit, &start);
    programs->logged_size += RECORD_OVERHEAD + size + strlen(path) + strlen(folder);
}

void programs_log_announced(struct programs *programs, int file)
{
    enum { PID, FOLDER, PATH, FIRST_WORD };
    AUTO_FREE char *bytes = memory_zeroed(TRACE_MAX_COMMAND_READ + 1);
    const ssize_t length = pread(file, bytes, TRACE_MAX_COMMAND_READ, 0);
    AUTO_STRINGS struct strings fields = {0};
    for (const char *field = bytes; field - bytes < length; field += strlen(field) + 1)
        memory_strings_add(&fields, field);
    if (fields.count < FIRST_WORD)
        return;
    const struct audit_program start = {.pid = (uint64_t)strtol(fields.items[PID], NULL, 10),
                                        .cwd = fields.items[FOLDER],
                                        .path = fields.items[PATH],
                                        .is_cut = length == TRACE_MAX_COMMAND_READ};
    programs_log(programs, start,
                 &(struct strings){fields.items + FIRST_WORD, fields.count - FIRST_WORD});
}
