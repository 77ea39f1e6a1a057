#include "launcher/supervisor/reload.h"

#include "allowlist/parcel.h"
#include "launcher/terminal/notice.h"

#include <fcntl.h>
#include <sys/mman.h>

/* With no file to carry, the message makes the proxy stop, which ends the run. */
static void send_rules(const struct reload *reload)
{
    AUTO_BUFFER struct buffer bytes = {0};
    parcel_pack(reload->rules->policy, &bytes);
    AUTO_CLOSE const int file = memfd_create("rules", MFD_CLOEXEC);
    const bool whole =
        pwrite(file, buffer_bytes(&bytes).data, bytes.length, 0) == (ssize_t)bytes.length;
    proxy_process_tell(reload->proxy, &(struct message){.type = MESSAGE_RULES}, whole ? file : -1);
}

static bool apply(const struct reload *reload, struct rule_file *file)
{
    const char *path = file->list.path;
    struct error error;
    const bool applied = (S_ISREG(file->read.st_mode) || error_set(&error, "%s is gone", path)) &&
                         grants_keep_out_list(reload->grants, path, &error) &&
                         rules_reread(reload->rules, file, &error);
    char hash[RULES_HASH_SIZE];
    rules_hash(reload->rules->policy, hash);
    audit_reload(reload->audit, path, hash, applied ? NULL : error.text);
    if (!applied)
        notice_say(reload->terminal, "keeping the old rules: %s", error.text);
    const struct rule *stranger =
        applied ? scope_find_stranger(reload->scope, reload->rules->policy) : NULL;
    if (stranger)
        notice_say(reload->terminal,
                   "%s:%u: TLS to these hosts is refused until the next run, as inspection is set "
                   "up at the start",
                   stranger->source, stranger->line);
    return applied;
}

static bool look_at(const struct reload *reload, struct rule_file *file, enum reload_haste haste)
{
    if (file->read.st_mode && !S_ISREG(file->read.st_mode) && !S_ISDIR(file->read.st_mode))
        return false; /* a pipe can be read only once */
    const struct stat before = file->seen;
    if (stat(file->list.path, &file->seen) < 0)
        file->seen = (struct stat){0};
    if (path_is_unchanged(&file->read, &file->seen) ||
        (haste == RELOAD_WHEN_STILL && !path_is_unchanged(&before, &file->seen)))
        return false;

    /* A lease is refused while anyone has the file open for writing, and keeps writers out. */
    AUTO_CLOSE const int lease =
        open(file->list.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (lease >= 0 && fcntl(lease, F_SETLEASE, F_RDLCK) < 0 && errno == EAGAIN)
        return false;
    file->read = file->seen;
    return apply(reload, file);
}

bool reload_look(const struct reload *reload, enum reload_haste haste)
{
    bool changed = false;
    for (size_t i = 0; i < reload->rules->file_count; i++)
        changed |= look_at(reload, &reload->rules->files[i], haste);
    if (changed)
        send_rules(reload);
    return changed;
}
