#include "launcher/config/trust.h"

#include "launcher/config/ini.h"
#include "launcher/util/path.h"

#include <dirent.h>
#include <fcntl.h>

/* The folder of accepted versions has a file for each, named by its hash. The number is the format.
 */
#define VERSIONS_SUFFIX ".versions-1"

static const char FILE_NAME[] = ".sbx-net.ini";
static const char NO_FILE_VERSION[] = "none";

static char *record_path(const struct xdg_dirs *xdg, const char *path)
{
    char hash[SHA256_HEX_SIZE];
    sha256_hex(reader_of(path), hash);
    return memory_format("%s/trusted/%.32s", xdg->config, hash);
}

/* Leaves `hash` empty if there is no record. */
static void read_record(const char *record, char hash[SHA256_HEX_SIZE])
{
    memset(hash, 0, SHA256_HEX_SIZE);
    AUTO_CLOSE const int fd = open(record, O_RDONLY | O_CLOEXEC);
    if (read(fd, hash, SHA256_HEX_SIZE - 1) <= 0)
        *hash = '\0';
}

static const char *version_name(const struct trust *trust)
{
    return *trust->hash ? trust->hash : NO_FILE_VERSION;
}

static bool has_version(const struct trust *trust, const char *name)
{
    AUTO_FREE char *path = path_join(trust->versions, name);
    return access(path, F_OK) == 0;
}

/*
 * Accepts only a regular file: a command may have planted a FIFO, or a symlink to a private key
 * that `sbx-net trust` would then print.
 */
static bool read_file(struct trust *trust, const struct stat *status, struct error *error)
{
    if (!S_ISREG(status->st_mode))
        return error_set(error, "%s must be a regular file, and not a symlink", trust->path);
    if (!ini_read(trust->path, &trust->text, error))
        return false;
    sha256_hex(buffer_bytes(&trust->text), trust->hash);
    return true;
}

/* All worktrees share the accepted versions, which are kept under the main worktree's path. */
static void read_history(const struct xdg_dirs *xdg, const struct project *project,
                         struct trust *trust)
{
    const char *root = project->checkout.root;
    AUTO_FREE char *main_path =
        root && path_within(trust->path, root)
            ? memory_format("%s%s", project->root, trust->path + strlen(root))
            : memory_string(trust->path);
    AUTO_FREE char *main_record = record_path(xdg, main_path);
    trust->versions = memory_format("%s" VERSIONS_SUFFIX, main_record);
    read_record(trust->record, trust->last_hash);
    trust->is_recorded = *trust->last_hash;
    if (!trust->is_recorded)
        read_record(main_record, trust->last_hash);
}

static enum trust_state state_of_file(const struct trust *trust)
{
    if (strcmp(trust->hash, trust->last_hash) == 0 || has_version(trust, trust->hash))
        return TRUST_TRUSTED;
    return trust->is_recorded ? TRUST_CHANGED : TRUST_UNTRUSTED;
}

/*
 * Above the checkout, only a file that was once trusted counts. Otherwise a file that anyone can
 * put in /tmp could stop a run.
 */
static bool look_in_folder(const struct xdg_dirs *xdg, const struct project *project,
                           const char *folder, struct trust *out, struct error *error)
{
    const char *top = project->checkout.root ? project->checkout.root : project->workspace;
    out->path = path_join(folder, FILE_NAME);
    out->record = record_path(xdg, out->path);
    const bool has_record = access(out->record, F_OK) == 0;
    if (!has_record && !path_within(folder, top))
        return true;
    struct stat status;
    const bool exists = lstat(out->path, &status) == 0;
    if (!exists && !has_record)
        return true;
    read_history(xdg, project, out);
    if (!exists) {
        out->state = TRUST_GONE;
        return true;
    }
    if (!read_file(out, &status, error))
        return false;
    out->state = state_of_file(out);
    return true;
}

/* A command can bring back an earlier version, such as one with fewer deny rules, so this is said.
 */
static bool record_use(const struct trust *trust, struct error *error)
{
    const bool is_switch = strcmp(trust->hash, trust->last_hash) != 0;
    if (is_switch && (trust->is_recorded || trust->state == TRUST_GONE))
        error_report(trust->state == TRUST_GONE
                         ? "%s is gone again, which you have accepted before"
                         : "%s has changed to a version that you have accepted before",
                     trust->path);
    if (!is_switch && trust->is_recorded)
        return true;
    return trust_accept(trust, error);
}

bool trust_find(const struct xdg_dirs *xdg, const struct project *project, enum trust_use use,
                struct trust *out, struct error *error)
{
    *out = (struct trust){0};
    AUTO_FREE char *folder = memory_string(project->workspace);
    do {
        trust_free(out);
        if (!look_in_folder(xdg, project, folder, out, error))
            return false;
        const bool is_accepted_absence =
            out->state == TRUST_GONE && has_version(out, NO_FILE_VERSION);
        if (use == TRUST_TO_RUN && (is_accepted_absence || out->state == TRUST_TRUSTED)) {
            if (!record_use(out, error))
                return false;
        }
        if (is_accepted_absence)
            out->state = TRUST_NO_FILE;
        if (out->state != TRUST_NO_FILE)
            return true;
    } while (path_go_up(folder));
    return true;
}

bool trust_read_last_version(const struct trust *trust, struct buffer *out)
{
    AUTO_FREE char *path = path_join(trust->versions, trust->last_hash);
    if (!ini_read(path, out, NULL))
        return false;
    char hash[SHA256_HEX_SIZE];
    sha256_hex(buffer_bytes(out), hash);
    return strcmp(hash, trust->last_hash) == 0;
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

static bool save_version(const struct trust *trust, const char *name, struct reader text,
                         struct error *error)
{
    if (!xdg_make_folder(trust->versions, error))
        return false;
    if (path_replace_file(trust->versions, name, text))
        return true;
    error_format(error, "cannot write in %s: %m", trust->versions);
    rmdir(trust->versions); /* This succeeds only if it is empty. */
    return false;
}

bool trust_accept(const struct trust *trust, struct error *error)
{
    /* A record from before versions were kept has a hash and no text, and is still a version. */
    if (*trust->last_hash && access(trust->versions, F_OK) < 0) {
        if (!save_version(trust, trust->last_hash, reader_of(""), error))
            return false;
    }
    if (!save_version(trust, version_name(trust), buffer_bytes(&trust->text), error))
        return false;
    if (trust->state == TRUST_GONE) {
        if (unlink(trust->record) != 0 && errno != ENOENT)
            return error_set(error, "cannot remove %s: %m", trust->record);
        return true;
    }
    AUTO_FREE char *folder = memory_string(trust->record);
    path_go_up(folder);
    AUTO_FREE char *text = memory_format("%s  %s\n", trust->hash, trust->path);
    if (!path_replace_file(folder, basename(trust->record), reader_of(text)))
        return error_set(error, "cannot write %s: %m", trust->record);
    return true;
}

bool trust_forget_other_versions(const struct trust *trust, struct error *error)
{
    DIR *listing = opendir(trust->versions);
    if (!listing)
        return error_set(error, "cannot list %s: %m", trust->versions);
    bool succeeded = true;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (entry->d_name[0] == '.' || strcmp(entry->d_name, version_name(trust)) == 0)
            continue;
        if (unlinkat(dirfd(listing), entry->d_name, 0) < 0)
            succeeded = error_set(error, "cannot remove %s/%s: %m", trust->versions, entry->d_name);
    }
    closedir(listing);
    return succeeded;
}

void trust_free(struct trust *trust)
{
    free(trust->path);
    free(trust->record);
    free(trust->versions);
    buffer_free(&trust->text);
    *trust = (struct trust){0};
}
