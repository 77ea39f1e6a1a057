#include "launcher/snapshot/selection.h"

#include "common/text.h"
#include "launcher/snapshot/take.h"
#include "launcher/snapshot/worker.h"

#include <dirent.h>

struct search {
    const struct config *config;
    const char *name;
    enum selection_default fallback;
    char *folder; /* the store and the run that fit best so far */
    char *run;
    bool is_here;
    int64_t undo_ms;
    size_t matches;
};

static void add_store(struct strings *stores, const char *path)
{
    AUTO_FREE char *folder = realpath(path, NULL);
    if (folder && store_exists(folder) && !memory_strings_have(stores, folder))
        memory_strings_add(stores, folder);
}

static struct strings list_stores(const struct config *config)
{
    struct strings stores = {0};
    AUTO_FREE char *own = store_folder(&config->xdg, config->project.root);
    add_store(&stores, own);
    AUTO_FREE char *folder = memory_string(config->project.workspace);
    do {
        AUTO_FREE char *link = store_workspace_link(&config->xdg, folder);
        add_store(&stores, link);
    } while (path_go_up(folder));
    return stores;
}

/* A worktree can lie inside another one, so a run above counts only if this is no such worktree. */
static bool is_here(const struct project *project, const struct snapshot_run *run)
{
    if (project->checkout.is_linked)
        return strcmp(project->checkout.root, run->checkout) == 0;
    return path_within(project->workspace, run->checkout);
}

/* An undo from before a later run in the same workspace is redone only by name. */
static bool find_undo_time(struct store *store, const char *run, int64_t *out, struct error *error)
{
    return database_ask(
        &store->database,
        "SELECT max(time_ms) FROM undos JOIN snapshots ON snapshots.number = before"
        " WHERE undos.run = ?1 AND before > (SELECT max(snapshots.number) FROM snapshots JOIN runs "
        "ON run = name"
        " WHERE kind = ?2 AND workspace = (SELECT workspace FROM runs WHERE name = ?1))",
        SQL_VALUES(SQL_OF_TEXT(run), SQL_OF_NUMBER(SNAPSHOT_BEFORE)), out, error);
}

/* The names of runs sort by their start. */
static bool is_better(const struct search *search, const char *name, bool here, int64_t undo_ms)
{
    if (!search->run)
        return true;
    if (here != search->is_here)
        return here;
    if (undo_ms != search->undo_ms)
        return undo_ms > search->undo_ms;
    return strcmp(name, search->run) > 0;
}

static bool consider(struct search *search, struct store *store, const char *name,
                     struct error *error)
{
    if (search->name && !text_starts_with(name, search->name))
        return true;
    int64_t undo_ms = 0;
    if (!search->name && search->fallback == SELECT_LATEST_UNDO) {
        if (!find_undo_time(store, name, &undo_ms, error))
            return false;
        if (undo_ms == 0)
            return true;
    }
    AUTO_SNAPSHOT_RUN struct snapshot_run run = {0};
    if (!catalog_read_run(store, name, &run, error))
        return false;
    const bool here = is_here(&search->config->project, &run);
    if (!here && !search->name && strcmp(run.project, search->config->project.root) != 0)
        return true;
    search->matches++;
    if (!is_better(search, name, here, undo_ms))
        return true;
    free(search->folder);
    free(search->run);
    search->folder = memory_string(store->folder);
    search->run = memory_string(name);
    search->is_here = here;
    search->undo_ms = undo_ms;
    return true;
}

static bool search_store(struct search *search, const char *folder, struct error *error)
{
    AUTO_STORE struct store store = {0};
    if (!store_open(folder, &store, error))
        return false;
    AUTO_STRINGS struct strings runs = {0};
    if (!catalog_list_runs(&store, &runs, error))
        return false;
    for (size_t i = 0; i < runs.count; i++) {
        if (!consider(search, &store, runs.items[i], error))
            return false;
    }
    return true;
}

/* A run can close or remove its workspace, so a name works from any folder. */
static struct strings list_all_stores(const struct config *config)
{
    struct strings stores = {0};
    AUTO_FREE char *parent = path_join(config->xdg.state, STORE_PARENT);
    DIR *listing = opendir(parent);
    if (!listing)
        return stores;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        AUTO_FREE char *folder = path_join(parent, entry->d_name);
        add_store(&stores, folder);
    }
    closedir(listing);
    return stores;
}

static bool search_stores(struct search *search, struct strings (*list)(const struct config *),
                          struct error *error)
{
    AUTO_STRINGS struct strings stores = list(search->config);
    for (size_t i = 0; i < stores.count; i++) {
        if (!search_store(search, stores.items[i], error))
            return false;
    }
    return true;
}

static bool find_run(struct search *search, struct error *error)
{
    if (!search_stores(search, list_stores, error))
        return false;
    if (search->name && !search->run) {
        if (!search_stores(search, list_all_stores, error))
            return false;
    }
    if (search->name && search->matches > 1)
        return error_set(error, "the names of %zu runs start with '%s'", search->matches,
                         search->name);
    if (search->run)
        return true;
    if (search->name)
        return error_set(error,
                         "there are no snapshots of a run '%s'.\nPaths go after --. For the runs, "
                         "see: sbx-net log --runs --project",
                         search->name);
    if (search->fallback == SELECT_LATEST_UNDO)
        return error_set(error, "there is no undo to take back since the latest run");
    return error_set(error,
                     "no run in %s has snapshots.\nThey are on under an agent's profile, "
                     "and with: sbx-net run --snapshot on",
                     search->config->project.root);
}

bool selection_find(const struct config *config, const char *name, enum selection_default fallback,
                    const struct strings *live, struct selection *out, struct error *error)
{
    struct search search = {.config = config, .name = name, .fallback = fallback};
    const bool found = find_run(&search, error);
    AUTO_FREE char *folder = search.folder;
    AUTO_FREE char *run = search.run;
    if (!found)
        return false;
    out->is_live = memory_strings_have(live, run);
    out->is_elsewhere = !search.is_here;
    if (!store_open(folder, &out->store, error))
        return false;
    if (!catalog_read_run(&out->store, run, &out->run, error))
        return false;
    return catalog_list_snapshots(&out->store, run, &out->snapshots, error);
}

struct job {
    const struct snapshot_run *run;
    struct take_result result;
};

static bool take_now(struct store *store, void *data, struct error *error)
{
    struct job *job = data;
    return take_snapshot(store, job->run, SNAPSHOT_DURING, true, &job->result, error);
}

bool selection_end(struct selection *selection, struct snapshot *out, struct error *error)
{
    const struct snapshot *after = catalog_last(&selection->snapshots, SNAPSHOT_AFTER);
    if (after) {
        *out = *after;
        return true;
    }
    AUTO_FREE char *folder = memory_string(selection->store.folder);
    store_close(&selection->store);
    struct job job = {.run = &selection->run};
    if (!worker_run(folder, false, take_now, &job, sizeof job, error)) {
        error_prefix(error, "cannot take a snapshot: ");
        return false;
    }
    *out = job.result.snapshot;
    return store_open(folder, &selection->store, error);
}

/* The run may have put a link anywhere in the path, so the dots are taken away as text. */
static char *make_absolute(const char *base, const char *typed)
{
    char *path = memory_string(*typed == '/' ? "/" : base);
    AUTO_FREE char *names = memory_string(typed);
    char *rest = NULL;
    for (const char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (strcmp(name, "..") == 0) {
            path_go_up(path);
        } else if (strcmp(name, ".") != 0) {
            AUTO_FREE char *folder = path;
            path = path_join(folder, name);
        }
    }
    return path;
}

bool selection_paths(const struct selection *selection, const struct strings *typed,
                     struct strings *out, struct error *error)
{
    const struct snapshot_run *run = &selection->run;
    AUTO_FREE char *current = getcwd(NULL, 0);
    const char *base = current && path_within(current, run->checkout) ? current : run->workspace;
    for (size_t i = 0; i < typed->count; i++) {
        if (!*typed->items[i])
            return error_set(error, "a path is empty");
        AUTO_FREE char *path = make_absolute(base, typed->items[i]);
        const bool is_in_repository = *run->repository && path_within(path, run->repository);
        if (!path_within(path, run->workspace) && !path_within(run->workspace, path) &&
            !is_in_repository)
            return error_set(error, "%s is outside the run's workspace, %s", typed->items[i],
                             run->workspace);
        memory_strings_add(out, path);
    }
    return true;
}

bool selection_has_path(struct selection *selection, const char *path, bool *out,
                        struct error *error)
{
    *out = false;
    for (size_t i = 0; i < selection->snapshots.count && !*out; i++) {
        AUTO_TREE struct tree roots = {0};
        if (!tree_read(&selection->store, &selection->snapshots.items[i].top, &roots, error))
            return false;
        for (size_t j = 0; j < roots.count && !*out; j++) {
            const struct tree_entry *root = &roots.entries[j];
            *out = path_within(root->name, path);
            if (*out || !path_within(path, root->name))
                continue;
            if (!tree_look_up(&selection->store, root, path + strlen(root->name),
                              &(struct tree_entry){0}, out, error))
                return false;
        }
    }
    return true;
}

const char *selection_relative(const struct snapshot_run *run, const char *path)
{
    if (!path_within(path, run->workspace))
        return path;
    const char *rest = path + strlen(run->workspace);
    return *rest ? rest + (*rest == '/') : ".";
}

void selection_free(struct selection *selection)
{
    catalog_free_snapshots(&selection->snapshots);
    catalog_free_run(&selection->run);
    store_close(&selection->store);
}
