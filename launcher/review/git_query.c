#include "launcher/review/git_query.h"

#include "common/clock.h"
#include "common/hash.h"
#include "common/text.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/git/config.h"
#include "launcher/tools/subprocess.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { MAX_MEMORY = 1 << 30, READ_SIZE = 65536, MAX_HEADER = 128 };

struct format {
    bool is_sha256;
    bool is_reftable;
};

static void read_format(const char *key, const char *value, void *context)
{
    struct format *format = context;
    if (!value)
        return;
    if (strcmp(key, "extensions.objectformat") == 0)
        format->is_sha256 = strcmp(value, "sha256") == 0;
    if (strcmp(key, "extensions.refstorage") == 0)
        format->is_reftable = strcmp(value, "reftable") == 0;
}

/* git takes the config, hooks and grafts from GIT_COMMON_DIR, but the refs and index from GIT_DIR.
 */
static bool fill_scratch(struct git_query *query, const char *repository)
{
    AUTO_FREE char *real_config = path_join(repository, "config");
    struct format format = {0};
    git_config_visit(real_config, read_format, &format);
    query->is_sha256 = format.is_sha256;
    AUTO_FREE char *config = memory_format(
        "[core]\nrepositoryformatversion = 1\ncommitGraph = false\nmultiPackIndex = false\n"
        "[extensions]\n%s%s",
        format.is_sha256 ? "objectformat = sha256\n" : "",
        format.is_reftable ? "refstorage = reftable\n" : "");
    if (!path_replace_file(query->scratch, "config", reader_of(config)))
        return false;
    AUTO_FREE char *refs = path_join(query->scratch, "refs");
    if (mkdir(refs, S_IRWXU) < 0)
        return false;
    AUTO_FREE char *real_shallow = path_join(repository, "shallow");
    AUTO_FREE char *shallow = path_join(query->scratch, "shallow");
    return symlink(real_shallow, shallow) == 0;
}

static void set_variable(struct git_query *query, const char *name, const char *value)
{
    AUTO_FREE char *variable = memory_format("%s=%s", name, value);
    memory_strings_add(&query->environment, variable);
}

static void set_environment(struct git_query *query, const struct checkout *checkout)
{
    static const char *const FIXED[] = {
        "GIT_CONFIG_NOSYSTEM=1",    "GIT_ATTR_NOSYSTEM=1",
        "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1",
        "GIT_OPTIONAL_LOCKS=0",     "GIT_ALLOW_PROTOCOL=",
        "GIT_LITERAL_PATHSPECS=1",  "LC_ALL=C",
    };
    for (size_t i = 0; i < COUNT_OF(FIXED); i++)
        memory_strings_add(&query->environment, FIXED[i]);
    AUTO_FREE char *git_dir = checkout_git_folder(checkout);
    AUTO_FREE char *objects = path_join(checkout->repository, "objects");
    set_variable(query, "GIT_DIR", git_dir);
    set_variable(query, "GIT_COMMON_DIR", query->scratch);
    set_variable(query, "GIT_OBJECT_DIRECTORY", objects);
    set_variable(query, "GIT_WORK_TREE", checkout->root);
    set_variable(query, "HOME", query->scratch);
    set_variable(query, "PATH", query->scratch);
}

bool git_query_open(const struct checkout *checkout, const char *search_path, const char *parent,
                    struct git_query *out, struct error *error)
{
    *out = (struct git_query){.program = subprocess_locate(search_path, "git")};
    if (!out->program)
        return error_set(error, "there is no git outside the writable folders");
    AUTO_FREE char *scratch = path_join(parent, "sbx-net-git-XXXXXX");
    if (!mkdtemp(scratch))
        return error_set(error, "cannot make a folder in %s: %m", parent);
    out->scratch = memory_string(scratch);
    out->root = memory_string(checkout->root);
    if (!fill_scratch(out, checkout->repository))
        return error_set(error, "cannot write in %s: %m", scratch);
    set_environment(out, checkout);
    return true;
}

/* On a kernel with no Landlock or seccomp, only a run that has chosen to do without gets here. */
static void confine(void)
{
    privileges_drop();
    int abi;
    if (landlock_find_abi(0, &abi, NULL)) {
        const struct landlock ruleset = landlock_begin(abi);
        landlock_allow(&ruleset, "/", LANDLOCK_READ_EXECUTE);
        landlock_allow(&ruleset, "/dev/null", LANDLOCK_WRITE_EXISTING);
        landlock_enforce(&ruleset);
    }
    static const int REFUSED[] = {SCMP_SYS(socket), SCMP_SYS(io_uring_setup), SCMP_SYS(truncate)};
    scmp_filter_ctx filter = memory_checked(seccomp_init(SCMP_ACT_ALLOW));
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), REFUSED[i], 0);
    seccomp_load(filter);
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_MEMORY, MAX_MEMORY});
}

/* git gets a session of its own, so that it has no terminal and Ctrl-C does not reach it. */
static _Noreturn void execute(const struct git_query *query, const char *const *words, int stream)
{
    struct strings command = {0};
    memory_strings_add(&command, query->program);
    for (; *words; words++)
        memory_strings_add(&command, *words);
    setsid();
    dup2(stream, STDIN_FILENO);
    dup2(stream, STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    fd_close_others(NULL, 0);
    if (chdir(query->root) < 0)
        _exit(ERROR_EXIT_STATUS);
    confine();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execve(query->program, command.items, query->environment.items);
    _exit(ERROR_EXIT_STATUS);
}

/* Returns git's process, or 0. `stream` becomes a socket to git's stdin and stdout. */
static pid_t start(const struct git_query *query, const char *const *words, int *stream)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return 0;
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid == 0)
        execute(query, words, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return 0;
    }
    *stream = ends[0];
    return pid;
}

/* Appends what has arrived. Returns its size, which is 0 at the end and -1 past the deadline. */
static ssize_t receive(int stream, int64_t deadline, struct buffer *out)
{
    const int64_t left = deadline - clock_ms();
    if (left <= 0)
        return -1;
    if (poll(&(struct pollfd){stream, POLLIN, 0}, 1, (int)left) <= 0)
        return -1;
    const ssize_t count = read(stream, buffer_reserve(out, READ_SIZE), READ_SIZE);
    if (count > 0)
        out->length += (size_t)count;
    return count;
}

bool git_query_run(const struct git_query *query, const char *const *words, size_t limit,
                   struct buffer *output, struct error *error)
{
    AUTO_CLOSE int stream = -1;
    const pid_t pid = start(query, words, &stream);
    if (!pid)
        return error_set(error, "cannot start git: %m");
    shutdown(stream, SHUT_WR);
    const int64_t deadline = clock_ms() + GIT_QUERY_TIMEOUT_MS;
    ssize_t count = 1;
    while (count > 0 && output->length <= limit)
        count = receive(stream, deadline, output);
    if (count != 0)
        kill(pid, SIGKILL);
    int status = -1;
    waitpid(pid, &status, 0);
    if (count > 0)
        return error_set(error, "git %s printed more than %zu bytes", words[0], limit);
    if (count < 0)
        return error_set(error, "git %s took more than %d ms", words[0], GIT_QUERY_TIMEOUT_MS);
    if (status != 0)
        return error_set(error, "git %s failed in %s", words[0], query->root);
    return true;
}

void git_query_hash(const struct git_query *query, const char *type, struct reader content,
                    char id[GIT_ID_SIZE])
{
    struct hash hash = hash_start(query->is_sha256 ? HASH_SHA256 : HASH_SHA1);
    AUTO_FREE char *header = memory_format("%s %zu", type, content.length);
    uint8_t digest[SHA256_DIGEST_SIZE];
    hash_add(&hash, header, strlen(header) + 1);
    hash_add(&hash, content.data, content.length);
    hash_finish(&hash, digest);
    const size_t size = hash_digest_size(hash.algorithm);
    base16_encode_update(id, size, digest);
    id[BASE16_ENCODE_LENGTH(size)] = '\0';
}

static void stop_reader(struct git_query *query)
{
    if (!query->reader)
        return;
    close(query->reader_socket);
    kill(query->reader, SIGKILL);
    waitpid(query->reader, NULL, 0);
    query->reader = 0;
}

/* Reads a reply of `cat-file`: a line, and the content if there is one. `type` is NULL if not. */
static bool read_reply(int stream, const char **type, struct buffer *content)
{
    static const char *const TYPES[] = {"commit", "tree", "blob", "tag"};
    const int64_t deadline = clock_ms() + GIT_QUERY_TIMEOUT_MS;
    while (!memchr(buffer_bytes(content).data, '\n', content->length)) {
        if (content->length > MAX_HEADER)
            return false;
        if (receive(stream, deadline, content) <= 0)
            return false;
    }
    struct reader rest = buffer_bytes(content);
    struct reader header = reader_item(&rest, '\n');
    const size_t header_length = header.length + 1;
    reader_item(&header, ' ');
    const struct reader name = reader_item(&header, ' ');
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (reader_is(name, TYPES[i]))
            *type = TYPES[i];
    }
    if (!*type)
        return reader_is(name, "missing");
    uint64_t size;
    if (!text_to_number(header.data, header.length, GIT_QUERY_MAX_OBJECT, &size))
        return false;
    while (content->length <= header_length + size) {
        if (receive(stream, deadline, content) <= 0)
            return false;
    }
    buffer_drop(content, header_length);
    content->length = size;
    return true;
}

const char *git_query_object(struct git_query *query, const char *id, struct buffer *content)
{
    static const char *const WORDS[] = {"cat-file", "--batch", NULL};
    buffer_free(content);
    if (!query->reader)
        query->reader = start(query, WORDS, &query->reader_socket);
    if (!query->reader)
        return NULL;
    AUTO_FREE char *request = memory_format("%s\n", id);
    send(query->reader_socket, request, strlen(request), MSG_NOSIGNAL);
    const char *type = NULL;
    if (!read_reply(query->reader_socket, &type, content)) {
        stop_reader(query);
        return NULL;
    }
    if (!type)
        return NULL;
    char actual[GIT_ID_SIZE];
    git_query_hash(query, type, buffer_bytes(content), actual);
    return strcmp(actual, id) == 0 ? type : NULL;
}

void git_query_close(struct git_query *query)
{
    static const char *const NAMES[] = {"config", "refs", "shallow", ""};
    stop_reader(query);
    for (size_t i = 0; query->scratch && i < COUNT_OF(NAMES); i++) {
        AUTO_FREE char *path = path_join(query->scratch, NAMES[i]);
        remove(path);
    }
    free(query->program);
    free(query->scratch);
    free(query->root);
    memory_strings_free(&query->environment);
    *query = (struct git_query){0};
}
