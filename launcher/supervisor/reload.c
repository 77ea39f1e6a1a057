#include "launcher/supervisor/reload.h"

#include "allowlist/file.h"
#include "allowlist/serialize.h"
#include "launcher/terminal/terminal.h"

#include <fcntl.h>
#include <sys/mman.h>

/*
 * Each worker gets a file of its own, so that none can change what another reads. If the file
 * cannot be written, the message goes without one. The worker then ends the run.
 */
static void send_rules_to(const struct proxy_process *worker, struct reader bytes)
{
    AUTO_CLOSE const int file = memfd_create("rules", MFD_CLOEXEC);
    const bool written = pwrite(file, bytes.data, bytes.length, 0) == (ssize_t)bytes.length;
    proxy_process_send(worker, &(struct message){.type = MESSAGE_RULES}, written ? file : -1);
}

static void send_rules(const struct reload *reload)
{
    late_inspection_update(reload->late_inspection, reload->rules->policy);
    AUTO_BUFFER struct buffer bytes = {0};
    serialize_policy(reload->rules->policy, &bytes);
    for (const struct proxy_process *worker = reload->proxy; worker; worker = worker->next)
        send_rules_to(worker, buffer_bytes(&bytes));
}

static void log_reload(const struct reload *reload, const struct ruleset_file *file,
                       const char *outcome, const char *error)
{
    char hash[RULESET_HASH_SIZE];
    ruleset_hash(reload->rules->policy, hash);
    audit_reload(reload->audit, file->list.path, outcome, hash, error);
}

static bool read_text(const struct reload *reload, const struct ruleset_file *file,
                      struct buffer *text, struct error *error)
{
    if (!S_ISREG(file->status_at_poll.st_mode))
        return error_set(error, "%s is gone", file->list.path);
    if (!grants_check_allowlist(reload->grants, file->list.path, error))
        return false;
    return file_read(file->list.path, text, error);
}

static void report_kept_rules(const struct reload *reload, const struct ruleset_file *file,
                              bool added_denials, const struct error *error)
{
    log_reload(reload, file, added_denials ? "partial" : "kept", error->text);
    terminal_notify(reload->terminal, "keeping the old rules%s: %s",
                    added_denials ? ", with the new deny rules" : "", error->text);
}

/* The file has stopped changing, so its new rules replace all of its old ones. */
static bool apply_stable(const struct reload *reload, struct ruleset_file *file)
{
    file->status_at_read = file->status_at_poll;
    AUTO_BUFFER struct buffer text = {0};
    struct error error;
    if (!read_text(reload, file, &text, &error)) {
        report_kept_rules(reload, file, false, &error);
        return false;
    }
    if (!ruleset_replace(reload->rules, file, &text, &error)) {
        const bool added_denials = ruleset_add_denials(reload->rules, file, buffer_bytes(&text));
        report_kept_rules(reload, file, added_denials, &error);
        return added_denials;
    }
    log_reload(reload, file, "applied", NULL);

    return true;
}

/* The last line of a file that is being written may be only the start of a rule. */
static struct reader complete_lines(struct reader text)
{
    while (text.length > 0 && !reader_contains(reader_of("\r\n"), text.data[text.length - 1]))
        text.length--;
    return text;
}

/* The file may be half written, so every restricting rule is kept until the file is stable. */
static bool apply_unstable(const struct reload *reload, struct ruleset_file *file, bool has_writer)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!read_text(reload, file, &text, NULL))
        return false;
    char before[RULESET_HASH_SIZE];
    char after[RULESET_HASH_SIZE];
    ruleset_hash(reload->rules->policy, before);
    ruleset_add_denials(reload->rules, file, complete_lines(buffer_bytes(&text)));
    if (!has_writer && text.length > 0)
        ruleset_replace_keeping_restrictions(reload->rules, file, &text);
    ruleset_hash(reload->rules->policy, after);
    if (strcmp(before, after) == 0)
        return false;
    log_reload(reload, file, "partial", NULL);
    return true;
}

/* A read lease is refused while the file is open for writing. Once taken, it keeps writers out. */
static bool lease_is_refused(int fd)
{
    if (fd < 0)
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) >= 0)
        return false;
    return errno == EAGAIN;
}

/* A pipe can be read only once. */
static bool is_followed(const struct ruleset_file *file)
{
    const mode_t mode = file->status_at_read.st_mode;
    return mode == 0 || S_ISREG(mode) || S_ISDIR(mode);
}

static struct stat current_status(const struct ruleset_file *file)
{
    struct stat status;
    return stat(file->list.path, &status) == 0 ? status : (struct stat){0};
}

/* Returns whether the proxy needs the rules again. */
static bool poll_file(const struct reload *reload, struct ruleset_file *file, enum reload_mode mode)
{
    if (!is_followed(file))
        return false;
    const struct stat before = file->status_at_poll;
    file->status_at_poll = current_status(file);
    const bool was_changing = file->is_changing;
    file->is_changing = !path_is_unchanged(&before, &file->status_at_poll);
    if (path_is_unchanged(&file->status_at_read, &file->status_at_poll))
        return false;
    const bool is_stable = mode == RELOAD_IMMEDIATELY || !file->is_changing;
    if (!is_stable && !was_changing) /* most edits are over by the next poll */
        return false;

    AUTO_CLOSE const int lease =
        open(file->list.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const bool has_writer = lease_is_refused(lease);

    if (is_stable && !has_writer)
        return apply_stable(reload, file);
    return apply_unstable(reload, file, has_writer);
}

bool reload_poll(const struct reload *reload, enum reload_mode mode)
{
    bool changed = false;
    for (size_t i = 0; i < reload->rules->file_count; i++)
        changed |= poll_file(reload, &reload->rules->files[i], mode);
    if (changed)
        send_rules(reload);
    return changed;
}

/* The status is read after the watch is set, so that no change falls between the two. */
static bool watch_file(const struct ruleset_file *file, struct path_watch *watch)
{
    if (!is_followed(file))
        return true;
    if (file->is_changing || file->list.path[0] != '/')
        return false;
    path_watch_add_file(watch, file->list.path);
    const struct stat status = current_status(file);
    return path_is_unchanged(&file->status_at_read, &status);
}

bool reload_watch(const struct reload *reload, struct path_watch *watch)
{
    path_watch_begin(watch);
    for (size_t i = 0; i < reload->rules->file_count; i++) {
        if (!watch_file(&reload->rules->files[i], watch))
            return false;
    }
    return watch->is_complete;
}

bool reload_add_rule(const struct reload *reload, const char *rule, struct error *error)
{
    if (!ruleset_add_answer(reload->rules, rule, error))
        return false;
    send_rules(reload);
    return true;
}
