#include "launcher/snapshot/scan.h"

#include "launcher/snapshot/scan_folder.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>

/* The spare threads keep the cores busy while others wait for the index or the disk. */
enum { SPARE_THREADS = 2, MAX_THREADS = 8, PROGRESS_SECONDS = 1 };

/* The waiting folders are a stack, so that few folders are open at once. */
struct pool {
    struct scan scan;
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    pthread_cond_t has_ended;
    struct scan_folder *waiting;
    bool is_done;
    struct error *error;
};

static void fail(struct pool *pool, const struct error *cause)
{
    if (!atomic_exchange(&pool->scan.has_failed, true))
        *pool->error = *cause;
}

static struct scan_folder *new_folder(struct scan_folder *parent, struct tree_entry *entry)
{
    struct scan_folder *folder = memory_zeroed(sizeof *folder);
    *folder = (struct scan_folder){.parent = parent, .entry = entry, .fd = -1, .pending = 1};
    return folder;
}

static void add_subfolders(struct pool *pool, struct scan_folder *folder)
{
    pthread_mutex_lock(&pool->mutex);
    for (size_t i = folder->tree.count; i > 0 && !pool->scan.has_failed; i--) {
        if (!tree_is_folder(&folder->tree.entries[i - 1]))
            continue;
        struct scan_folder *child = new_folder(folder, &folder->tree.entries[i - 1]);
        child->next_waiting = pool->waiting;
        pool->waiting = child;
        folder->pending++;
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->mutex);
}

/* The thread that finishes a folder's last subfolder finishes the folder too. */
static void release(struct pool *pool, struct scan_folder *folder)
{
    while (folder && --folder->pending == 0) {
        struct error cause;
        if (!pool->scan.has_failed) {
            if (!scan_folder_finish(&pool->scan, folder, &cause))
                fail(pool, &cause);
        }
        struct scan_folder *parent = folder->parent;
        scan_folder_free(folder);
        folder = parent;
    }
    if (folder)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->is_done = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_cond_signal(&pool->has_ended);
    pthread_mutex_unlock(&pool->mutex);
}

/* Returns NULL when the scan is done. */
static struct scan_folder *await_folder(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    while (!pool->waiting && !pool->is_done)
        pthread_cond_wait(&pool->has_work, &pool->mutex);
    struct scan_folder *folder = pool->waiting;
    if (folder)
        pool->waiting = folder->next_waiting;
    pthread_mutex_unlock(&pool->mutex);
    return folder;
}

static void *work(void *context)
{
    struct pool *pool = context;
    for (struct scan_folder *folder = await_folder(pool); folder; folder = await_folder(pool)) {
        struct error cause;
        if (!pool->scan.has_failed) {
            if (!scan_folder_read(&pool->scan, folder, &cause))
                fail(pool, &cause);
        }
        add_subfolders(pool, folder);
        release(pool, folder);
    }
    return NULL;
}

static struct scan_totals totals_of(const struct scan *scan)
{
    return (struct scan_totals){scan->files, scan->bytes, scan->skipped, scan->over_limit};
}

/* Returns false if it is time to show the progress. */
static bool await_end(struct pool *pool)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PROGRESS_SECONDS;
    pthread_mutex_lock(&pool->mutex);
    for (int status = 0; !pool->is_done && status == 0;)
        status = pthread_cond_clockwait(&pool->has_ended, &pool->mutex, CLOCK_MONOTONIC, &deadline);
    const bool is_done = pool->is_done;
    pthread_mutex_unlock(&pool->mutex);
    return is_done;
}

static void run_threads(struct pool *pool)
{
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    const int wanted = MIN(CPU_COUNT(&cores) + SPARE_THREADS, MAX_THREADS);
    pthread_t threads[MAX_THREADS];
    int count = 0;
    for (int i = 0; i < wanted; i++)
        count += pthread_create(&threads[count], NULL, work, pool) == 0;
    if (count == 0)
        work(pool);
    const struct scan_request *request = pool->scan.request;
    while (!await_end(pool)) {
        const struct scan_totals totals = totals_of(&pool->scan);
        request->show_progress(&totals, request->context);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void add_root(struct scan_folder *top, const char *path)
{
    MEMORY_APPEND(top->tree.entries, top->tree.count,
                  (struct tree_entry){.name = memory_string(path), .kind = TREE_FOLDER});
}

static bool prepare_top(struct scan *scan, struct scan_folder *top, struct error *error)
{
    const struct snapshot_run *run = scan->request->run;
    top->path = memory_string("/");
    const bool has_repository = *run->repository;
    if (!has_repository || !path_within(run->workspace, run->repository))
        add_root(top, run->workspace);
    else
        add_root(top, run->repository);
    if (has_repository && !path_within(run->repository, top->tree.entries[0].name))
        add_root(top, run->repository);
    tree_sort(&top->tree);
    top->owns_tracked = has_repository;
    if (has_repository)
        top->tracked = skip_new_tracked_files(run->checkout);
    if (!skip_parse_excludes(&run->excludes, &scan->excludes, error))
        return false;
    if (!tree_read(scan->store, scan->request->previous, &top->previous, error))
        return false;
    return tree_read(scan->store, scan->request->baseline, &top->baseline, error);
}

/* Each thread can hold a descriptor for every level of a deep tree. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool scan_workspace(struct store *store, const struct scan_request *request, struct tree_entry *top,
                    struct scan_totals *totals, struct error *error)
{
    struct pool pool = {
        .scan = {.store = store, .request = request},
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_ended = PTHREAD_COND_INITIALIZER,
        .error = error,
    };
    raise_descriptor_limit();
    *top = (struct tree_entry){.kind = TREE_FOLDER};
    struct scan_folder *folder = new_folder(NULL, top);
    pool.scan.has_failed = !prepare_top(&pool.scan, folder, error);
    add_subfolders(&pool, folder);
    release(&pool, folder);
    run_threads(&pool);
    skip_free_excludes(&pool.scan.excludes);
    *totals = totals_of(&pool.scan);
    return !pool.scan.has_failed;
}
