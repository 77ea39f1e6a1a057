#include "launcher/review/protect_commits.h"

#include "common/clock.h"
#include "launcher/util/sha256.h"

#include <fts.h>
#include <nettle/base16.h>
#include <search.h>

enum {
    MAX_COMMITS = 20000, /* searched from the old refs, and again from the new ones */
    MAX_REF_LIST = 32 << 20,
    MAX_REF_FILE = 1024,
    MAX_INDEX_LIST = 64 << 20,
    SEARCH_MS = 3000, /* After this, only HEAD is looked at. */
    TOTAL_MS = 30000,
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64,
};

/* The commits that some refs lead to, nearest first. The list grows as they are read. */
struct history {
    struct strings ids;
    struct strings trees; /* of the commits read so far; empty for an id that is no commit */
    void *known;          /* the ids again, for tsearch */
    size_t last_match;    /* Files that change together mostly match one commit. */
};

struct protect_commits {
    struct git_query query;
    bool is_open;
    char head[GIT_ID_SIZE];
    struct history old;
    struct history new;
    struct buffer index; /* a NUL, then the output of `ls-files -t -z`; empty until needed */
    int64_t started_ms;
};

/* A file as a commit might hold it. */
struct version {
    const char *name;   /* from the checkout's root */
    struct strings ids; /* of the blobs that git would check out as this file */
    mode_t mode;        /* in git's terms */
    bool has_kept_mode; /* The run did not change the mode, so git may be ignoring modes. */
};

enum lookup { LOOKUP_FOUND, LOOKUP_ABSENT, LOOKUP_FAILED };

static bool take_id(struct reader text, char id[GIT_ID_SIZE])
{
    if (text.length != SHA1_DIGITS && text.length != SHA256_DIGITS)
        return false;
    if (!reader_to_string(text, id, GIT_ID_SIZE))
        return false;
    return strspn(id, "0123456789abcdef") == text.length;
}

/* Adds the id at the start of each line that has one. */
static void add_ids(struct strings *ids, struct reader text)
{
    while (text.length > 0 && ids->count < MAX_COMMITS) {
        struct reader line = reader_item(&text, '\n');
        char id[GIT_ID_SIZE];
        if (take_id(reader_item(&line, ' '), id))
            memory_strings_add(ids, id);
    }
}

static void add_ids_in_file(struct strings *ids, const char *folder, const char *name, size_t limit)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER struct buffer text = {0};
    if (path_read_file(path, limit, &text))
        add_ids(ids, buffer_bytes(&text));
}

static void add_loose_refs(struct strings *ids, const char *repository)
{
    AUTO_FREE char *refs = path_join(repository, "refs");
    FTS *walk = fts_open((char *[]){refs, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return;
    for (size_t count = 0; count < MAX_COMMITS; count++) {
        const FTSENT *entry = fts_read(walk);
        if (!entry)
            break;
        if (entry->fts_info == FTS_NSOK || entry->fts_info == FTS_F)
            add_ids_in_file(ids, "/", entry->fts_path + 1, MAX_REF_FILE);
    }
    fts_close(walk);
}

/* Unlike show-ref, these commands do not stop at a broken ref. */
static void add_ids_from_git(struct strings *ids, const struct git_query *query, bool head)
{
    static const char *const HEAD[] = {"rev-parse", "--verify", "HEAD", NULL};
    static const char *const REFS[] = {"for-each-ref", "--format=%(objectname)", NULL};
    AUTO_BUFFER struct buffer text = {0};
    git_query_run(query, head ? HEAD : REFS, MAX_REF_LIST, &text, NULL);
    add_ids(ids, buffer_bytes(&text));
}

struct strings protect_commits_read_tips(const struct checkout *checkout, const char *search_path,
                                         const char *scratch)
{
    struct strings ids = {0};
    AUTO_FREE char *reftable = path_join(checkout->repository, "reftable");
    if (access(reftable, F_OK) == 0) {
        AUTO_GIT_QUERY struct git_query query = {0};
        if (!git_query_open(checkout, search_path, scratch, &query, NULL))
            return ids;
        add_ids_from_git(&ids, &query, true);
        add_ids_from_git(&ids, &query, false);
        return ids;
    }
    AUTO_PATH struct path linked = {0};
    if (checkout_read_path_file(checkout->root, ".git", "gitdir: ", &linked))
        add_ids_in_file(&ids, linked.text, "HEAD", MAX_REF_FILE);
    add_ids_in_file(&ids, checkout->repository, "HEAD", MAX_REF_FILE);
    add_loose_refs(&ids, checkout->repository);
    add_ids_in_file(&ids, checkout->repository, "packed-refs", MAX_REF_LIST);
    return ids;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool history_has(const struct history *history, const char *id)
{
    return tfind(id, &history->known, compare_ids) != NULL;
}

static void history_add(struct protect_commits *commits, struct history *history, const char *id)
{
    if (history->ids.count == MAX_COMMITS || history_has(history, id) ||
        history_has(&commits->old, id))
        return;
    memory_strings_add(&history->ids, id);
    memory_checked(
        tsearch(history->ids.items[history->ids.count - 1], &history->known, compare_ids));
}

static bool has_time(const struct protect_commits *commits, int64_t limit_ms)
{
    return clock_ms() - commits->started_ms < limit_ms;
}

static const char *read_object(struct protect_commits *commits, const char *id, struct buffer *out)
{
    if (!has_time(commits, TOTAL_MS))
        return "";
    const char *type = git_query_object(&commits->query, id, out);
    return type ? type : "";
}

/* Gives a commit's tree and parents. A tag has no tree, and its object counts as its parent. */
static void read_commit(struct protect_commits *commits, const char *id, char tree[GIT_ID_SIZE],
                        struct strings *parents)
{
    *tree = '\0';
    AUTO_BUFFER struct buffer content = {0};
    const char *type = read_object(commits, id, &content);
    const bool is_tag = strcmp(type, "tag") == 0;
    if (!is_tag && strcmp(type, "commit") != 0)
        return;
    struct reader text = buffer_bytes(&content);
    struct reader line = reader_item(&text, '\n');
    if (reader_skip(&line, "tree ")) {
        if (!take_id(line, tree))
            *tree = '\0';
        line = reader_item(&text, '\n');
    }
    for (; reader_skip(&line, is_tag ? "object " : "parent "); line = reader_item(&text, '\n'))
        add_ids(parents, line);
}

/* Reads the next commit of a history. Fails at its end, or when the time is up. */
static bool history_advance(struct protect_commits *commits, struct history *history)
{
    if (history->trees.count == history->ids.count || !has_time(commits, SEARCH_MS))
        return false;
    char tree[GIT_ID_SIZE];
    AUTO_STRINGS struct strings parents = {0};
    read_commit(commits, history->ids.items[history->trees.count], tree, &parents);
    memory_strings_add(&history->trees, tree);
    for (size_t i = 0; i < parents.count; i++)
        history_add(commits, history, parents.items[i]);
    return true;
}

/* Replaces `id`, which is a tree's, with that of the tree's entry `name`. */
static enum lookup step_into(struct protect_commits *commits, char id[GIT_ID_SIZE],
                             struct reader name, mode_t *mode)
{
    enum { OCTAL = 8 };
    AUTO_BUFFER struct buffer content = {0};
    if (strcmp(read_object(commits, id, &content), "tree") != 0)
        return LOOKUP_FAILED;
    const size_t hash_size = strlen(id) / 2;
    for (struct reader rest = buffer_bytes(&content); rest.length > 0;) {
        const struct reader digits = reader_item(&rest, ' ');
        const struct reader entry = reader_item(&rest, '\0');
        struct reader hash;
        if (!reader_take(&rest, hash_size, &hash))
            return LOOKUP_FAILED;
        if (!reader_equals(entry, name))
            continue;
        *mode = (mode_t)strtoul(digits.data, NULL, OCTAL);
        base16_encode_update(id, hash_size, (const uint8_t *)hash.data);
        return LOOKUP_FOUND;
    }
    return LOOKUP_ABSENT;
}

/* Looks for a file or link in a commit's tree. */
static enum lookup look_up(struct protect_commits *commits, const char *tree, const char *name,
                           char id[GIT_ID_SIZE], mode_t *mode)
{
    if (!take_id(reader_of(tree), id))
        return LOOKUP_FAILED;
    *mode = S_IFDIR;
    for (struct reader rest = reader_of(name); rest.length > 0;) {
        if (!S_ISDIR(*mode))
            return LOOKUP_ABSENT;
        const enum lookup result = step_into(commits, id, reader_item(&rest, '/'), mode);
        if (result != LOOKUP_FOUND)
            return result;
    }
    return S_ISDIR(*mode) ? LOOKUP_ABSENT : LOOKUP_FOUND;
}

static bool tree_has(struct protect_commits *commits, const char *tree,
                     const struct version *version)
{
    char id[GIT_ID_SIZE];
    mode_t mode;
    if (look_up(commits, tree, version->name, id, &mode) != LOOKUP_FOUND)
        return false;
    const mode_t compared = version->has_kept_mode || S_ISLNK(mode) ? S_IFMT : S_IFMT | S_IXUSR;
    return (mode & compared) == (version->mode & compared) &&
           memory_strings_have(&version->ids, id);
}

static bool history_has_version(struct protect_commits *commits, struct history *history,
                                const struct version *version)
{
    if (history->last_match > 0) {
        if (tree_has(commits, history->trees.items[history->last_match], version))
            return true;
    }
    for (size_t i = 0; has_time(commits, SEARCH_MS); i++) {
        if (i == history->trees.count) {
            if (!history_advance(commits, history))
                return false;
        }
        if (tree_has(commits, history->trees.items[i], version)) {
            history->last_match = i;
            return true;
        }
    }
    return false;
}

/* A blob that the repository lacks is in no commit, which spares most searches. */
static void add_blob(struct protect_commits *commits, struct version *version, struct reader bytes)
{
    char id[GIT_ID_SIZE];
    git_query_hash(&commits->query, "blob", bytes, id);
    AUTO_BUFFER struct buffer content = {0};
    if (*read_object(commits, id, &content))
        memory_strings_add(&version->ids, id);
}

/* Mixed line endings can change what a script does, and git makes none. */
static void add_blob_with_lf(struct protect_commits *commits, struct version *version,
                             struct reader bytes)
{
    AUTO_BUFFER struct buffer converted = {0};
    for (struct reader line; reader_until(&bytes, '\n', &line);) {
        if (line.length == 0 || line.data[line.length - 1] != '\r')
            return;
        buffer_add(&converted, line.data, line.length - 1);
        buffer_add(&converted, "\n", 1);
    }
    buffer_add(&converted, bytes.data, bytes.length);
    add_blob(commits, version, buffer_bytes(&converted));
}

static void add_lfs_pointer(struct protect_commits *commits, struct version *version,
                            struct reader bytes)
{
    char hash[SHA256_HEX_SIZE];
    sha256_hex(bytes, hash);
    AUTO_FREE char *pointer =
        memory_format("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %zu\n", hash,
                      bytes.length);
    add_blob(commits, version, reader_of(pointer));
}

static enum protect_origin find_version(struct protect_commits *commits,
                                        const struct version *version)
{
    char tree[GIT_ID_SIZE];
    AUTO_STRINGS struct strings parents = {0};
    read_commit(commits, commits->head, tree, &parents);
    const bool is_in_head = tree_has(commits, tree, version);
    if (is_in_head && history_has(&commits->old, commits->head))
        return ORIGIN_OLD_COMMIT;
    if (history_has_version(commits, &commits->old, version))
        return ORIGIN_OLD_COMMIT;
    if (is_in_head)
        return ORIGIN_NEW_COMMIT;
    if (history_has_version(commits, &commits->new, version))
        return ORIGIN_NEW_COMMIT;
    return ORIGIN_UNCOMMITTED;
}

static const char *name_in_checkout(const struct protect_commits *commits, const char *path)
{
    return path + strlen(commits->query.root) + 1;
}

static enum protect_origin origin_of_file(struct protect_commits *commits,
                                          const struct protect_file *before,
                                          const struct protect_file *now)
{
    struct version version = {name_in_checkout(commits, now->path), .mode = now->mode,
                              .has_kept_mode = before && before->mode == now->mode};
    if (now->is_unread || !(version.has_kept_mode || protect_files_is_plain_mode(now->mode)))
        return ORIGIN_UNCOMMITTED;
    const struct reader bytes = buffer_bytes(&now->content);
    add_blob(commits, &version, bytes);
    if (S_ISREG(now->mode)) {
        add_blob_with_lf(commits, &version, bytes);
        add_lfs_pointer(commits, &version, bytes);
    }
    const enum protect_origin origin =
        version.ids.count > 0 ? find_version(commits, &version) : ORIGIN_UNCOMMITTED;
    memory_strings_free(&version.ids);
    return origin;
}

static bool is_old(struct protect_commits *commits, const char *id)
{
    while (!history_has(&commits->old, id)) {
        if (!history_advance(commits, &commits->old))
            return false;
    }
    return true;
}

/*
 * Nearly every file is missing from some old commit, so that proves nothing. The file must be
 * missing from HEAD, and from its first parents back to an old commit.
 */
static enum protect_origin origin_of_absence(struct protect_commits *commits, const char *name)
{
    AUTO_FREE char *commit = memory_string(commits->head);
    for (enum protect_origin origin = ORIGIN_UNCOMMITTED;; origin = ORIGIN_NEW_COMMIT) {
        char tree[GIT_ID_SIZE];
        char id[GIT_ID_SIZE];
        mode_t mode;
        AUTO_STRINGS struct strings parents = {0};
        read_commit(commits, commit, tree, &parents);
        if (look_up(commits, tree, name, id, &mode) != LOOKUP_ABSENT)
            return origin;
        if (is_old(commits, commit))
            return ORIGIN_OLD_COMMIT;
        if (parents.count == 0 || !has_time(commits, SEARCH_MS))
            return ORIGIN_NEW_COMMIT;
        free(commit);
        commit = memory_string(parents.items[0]);
    }
}

static bool is_skipped_in_index(struct protect_commits *commits, const char *name)
{
    static const char *const WORDS[] = {"ls-files", "-t", "-z", NULL};
    if (commits->index.length == 0) {
        buffer_add(&commits->index, "", 1);
        git_query_run(&commits->query, WORDS, MAX_INDEX_LIST, &commits->index, NULL);
    }
    AUTO_BUFFER struct buffer entry = {0};
    buffer_format(&entry, "%cS %s%c", '\0', name, '\0');
    return memmem(commits->index.memory, commits->index.length, entry.memory, entry.length) != NULL;
}

enum protect_origin protect_commits_origin(struct protect_commits *commits,
                                           const struct protect_file *before,
                                           const struct protect_file *now)
{
    if (!commits->is_open)
        return ORIGIN_UNCOMMITTED;
    if (now && !S_ISDIR(now->mode))
        return origin_of_file(commits, before, now);
    if (!before || S_ISDIR(before->mode) || (now && now->is_unread))
        return ORIGIN_UNCOMMITTED;
    /* Nothing in git explains the loss of a version that git did not have. */
    if (origin_of_file(commits, before, before) == ORIGIN_UNCOMMITTED)
        return ORIGIN_UNCOMMITTED;
    const char *name = name_in_checkout(commits, before->path);
    const enum protect_origin origin = origin_of_absence(commits, name);
    if (origin != ORIGIN_UNCOMMITTED)
        return origin;
    return is_skipped_in_index(commits, name) ? ORIGIN_SPARSE : ORIGIN_UNCOMMITTED;
}

struct protect_commits *protect_commits_open(const struct protect_repository *repository,
                                             const char *search_path, const char *scratch)
{
    struct protect_commits *commits = memory_zeroed(sizeof *commits);
    struct error error;
    commits->is_open =
        git_query_open(&repository->checkout, search_path, scratch, &commits->query, &error);
    if (!commits->is_open) {
        error_report("no change to a protected file can be matched to a commit: %s", error.text);
        return commits;
    }
    for (size_t i = 0; i < repository->tips.count; i++)
        history_add(commits, &commits->old, repository->tips.items[i]);
    AUTO_STRINGS struct strings tips = {0};
    add_ids_from_git(&tips, &commits->query, true);
    if (tips.count > 0)
        take_id(reader_of(tips.items[0]), commits->head);
    add_ids_from_git(&tips, &commits->query, false);
    for (size_t i = 0; i < tips.count; i++)
        history_add(commits, &commits->new, tips.items[i]);
    commits->started_ms = clock_ms();
    return commits;
}

static void keep_id(void *id)
{
    (void)id;
}

static void history_free(struct history *history)
{
    tdestroy(history->known, keep_id);
    memory_strings_free(&history->ids);
    memory_strings_free(&history->trees);
}

void protect_commits_close(struct protect_commits *commits)
{
    if (!commits)
        return;
    git_query_close(&commits->query);
    history_free(&commits->old);
    history_free(&commits->new);
    buffer_free(&commits->index);
    free(commits);
}
