#include "launcher/config/trust.h"

#include "launcher/config/ini.h"
#include "launcher/util/path.h"

#include <fcntl.h>

static const char FILE_NAME[] = ".sbx-net.ini";

static char *record_path(const struct xdg_dirs *xdg, const char *path)
{
    char hash[SHA256_HEX_SIZE];
    sha256_hex(reader_of(path), hash);
    return memory_format("%s/trusted/%.32s", xdg->config, hash);
}

static bool record_has_hash(const char *record, const char *hash)
{
    AUTO_CLOSE const int fd = open(record, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char start[SHA256_HEX_SIZE] = {0};
    if (read(fd, start, sizeof start - 1) <= 0)
        return false;
    return strcmp(start, hash) == 0;
}

/*
 * Accepts only a regular file: a command may have planted a FIFO, or a symlink to a private key
 * that `sbx-net trust` would then print.
 */
static bool read_file(struct trust *trust, const struct stat *status, struct error *error)
{
    if (!S_ISREG(status->st_mode))
        return error_set(error, "%s must be a regular file, and not a link", trust->path);
    if (!ini_read(trust->path, &trust->text, error))
        return false;
    sha256_hex(buffer_bytes(&trust->text), trust->hash);
    return true;
}

/* A new worktree inherits the trust that was given to the same file in the main worktree. */
static void inherit(const struct xdg_dirs *xdg, const struct project *project, struct trust *trust)
{
    if (!project->checkout.root || !path_within(trust->path, project->checkout.root))
        return;
    AUTO_FREE char *main_path =
        memory_format("%s%s", project->root, trust->path + strlen(project->checkout.root));
    AUTO_FREE char *record = record_path(xdg, main_path);
    trust->is_inherited = record_has_hash(record, trust->hash);
    if (trust->is_inherited)
        trust->state = TRUST_TRUSTED;
}

/*
 * Above the checkout, only a file that was once trusted counts. Otherwise a file that anyone can
 * put in /tmp could stop a run.
 */
bool trust_look_up(const struct xdg_dirs *xdg, const struct project *project, struct trust *out,
                   struct error *error)
{
    *out = (struct trust){0};
    const char *top = project->checkout.root ? project->checkout.root : project->workspace;
    AUTO_FREE char *folder = memory_string(project->workspace);
    do {
        trust_free(out);
        out->path = path_join(folder, FILE_NAME);
        out->record = record_path(xdg, out->path);
        struct stat status;
        const bool recorded = access(out->record, F_OK) == 0;
        if (!recorded && !path_within(folder, top))
            continue;
        if (lstat(out->path, &status) < 0) {
            if (!recorded)
                continue;
            out->state = TRUST_GONE;
            return true;
        }
        if (!read_file(out, &status, error))
            return false;
        if (recorded) {
            out->state = record_has_hash(out->record, out->hash) ? TRUST_TRUSTED : TRUST_CHANGED;
        } else {
            out->state = TRUST_UNTRUSTED;
            inherit(xdg, project, out);
        }
        return true;
    } while (path_go_up(folder));
    return true;
}

bool trust_find(const struct xdg_dirs *xdg, const struct project *project, struct trust *out,
                struct error *error)
{
    if (!trust_look_up(xdg, project, out, error))
        return false;
    if (!out->is_inherited)
        return true;
    return trust_accept(out, error);
}

bool trust_check(const struct trust *trust, const char *pin, struct error *error)
{
    static const char *const PROBLEMS[] = {
        [TRUST_UNTRUSTED] = "is not trusted yet",
        [TRUST_CHANGED] = "has changed since you trusted it",
        [TRUST_GONE] = "is gone since you trusted it",
    };
    if (pin && !*trust->hash)
        return error_set(error, "--trust-sha256: this project has no %s", FILE_NAME);
    if (pin && strcasecmp(pin, trust->hash) != 0)
        return error_set(error, "--trust-sha256: %s has changed; its hash is now\n%s", trust->path,
                         trust->hash);
    if (!pin && PROBLEMS[trust->state])
        return error_set(error, "%s %s.\nTo review and accept it, run: sbx-net trust", trust->path,
                         PROBLEMS[trust->state]);
    return true;
}

bool trust_accept(const struct trust *trust, struct error *error)
{
    if (trust->state == TRUST_GONE) {
        if (unlink(trust->record) != 0)
            return error_set(error, "cannot remove %s: %m", trust->record);
        return true;
    }
    AUTO_FREE char *folder = memory_string(trust->record);
    path_go_up(folder);
    if (!xdg_make_folder(folder, error))
        return false;
    AUTO_FREE char *text = memory_format("%s  %s\n", trust->hash, trust->path);
    if (!path_replace_file(folder, basename(trust->record), reader_of(text)))
        return error_set(error, "cannot write %s: %m", trust->record);
    return true;
}

void trust_free(struct trust *trust)
{
    free(trust->path);
    free(trust->record);
    buffer_free(&trust->text);
    *trust = (struct trust){0};
}
