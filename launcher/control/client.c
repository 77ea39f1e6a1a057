#include "launcher/control/client.h"

#include "audit/scan.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/util/path.h"

#include <poll.h>

/* Saving an answer may have to wait for a lock and a disk. */
enum { STATE_TIMEOUT_MS = 2000, REQUEST_TIMEOUT_MS = 15000 };

static bool is_stopped(pid_t pid)
{
    AUTO_FREE char *path = memory_format("/proc/%d/stat", pid);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[128];
    if (!fgets(line, sizeof line, file))
        return false;
    const char *name_end = strrchr(line, ')');
    return name_end && text_starts_with(name_end, ") T");
}

static json_t *stopped_state(const char *run, pid_t pid)
{
    return json_pack("{ss si sb}", "run", run, "pid", pid, "stopped", true);
}

/* Returns the run's state, or NULL if the run has ended or belongs to another user. */
static json_t *query_on(int fd, const struct xdg_dirs *xdg, const char *run, const json_t *request,
                        const struct packet_fds *fds, int timeout_ms)
{
    struct sockaddr_un address;
    const socklen_t length = control_address(xdg, run, &address);
    if (connect(fd, (const struct sockaddr *)&address, length) < 0)
        return NULL;
    const pid_t pid = control_peer(fd);
    if (pid < 0)
        return NULL;
    if (is_stopped(pid))
        return stopped_state(run, pid);
    if (control_send(fd, request, fds)) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 0)
            return stopped_state(run, pid);
    }
    return control_receive(fd, NULL);
}

static json_t *query_run(const struct xdg_dirs *xdg, const char *run, const json_t *request,
                         int timeout_ms)
{
    AUTO_CLOSE const int fd = control_socket();
    return query_on(fd, xdg, run, request, NULL, timeout_ms);
}

json_t *control_client_list_runs(const struct xdg_dirs *xdg, struct error *error)
{
    AUTO_FCLOSE FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets) {
        error_format(error, "cannot list this machine's Unix sockets: %m");
        return NULL;
    }
    AUTO_FREE char *prefix = control_prefix(xdg);
    AUTO_FREE char *line = NULL;
    AUTO_STRINGS struct strings runs = {0};
    for (size_t size = 0; getline(&line, &size, sockets) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strstr(line, prefix);
        if (name && !memory_strings_have(&runs, name + strlen(prefix)))
            memory_strings_add(&runs, name + strlen(prefix));
    }
    memory_strings_sort(&runs);
    json_t *states = json_array();
    json_t *request = json_object();
    for (size_t i = 0; i < runs.count; i++)
        json_array_append_new(states, query_run(xdg, runs.items[i], request, STATE_TIMEOUT_MS));
    json_decref(request);
    return states;
}

static bool run_matches(const json_t *state, const char *name_part, const char *folder)
{
    const char *run = scan_text(state, "run");
    const char *workspace = scan_text(state, "workspace");
    if (name_part)
        return text_starts_with(run, name_part) || text_ends_with(run, name_part);
    return folder && *workspace && path_within(folder, workspace);
}

static json_t *choose_run(const json_t *states, const char *name_part)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    json_t *chosen = !name_part && json_array_size(states) == 1 ? json_array_get(states, 0) : NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(states); i++) {
        json_t *state = json_array_get(states, i);
        if (!run_matches(state, name_part, folder))
            continue;
        if (count == 0)
            chosen = state;
        count++;
    }
    return count <= 1 ? chosen : NULL;
}

json_t *control_client_choose_run(const struct xdg_dirs *xdg, const char *name_part,
                                  const char *where, struct error *error)
{
    json_t *states = control_client_list_runs(xdg, error);
    if (!states)
        return NULL;
    json_t *chosen = json_incref(choose_run(states, name_part));
    if (json_array_size(states) == 0)
        error_format(error, "there is no live run");
    else if (!chosen)
        error_format(error, "name one run %s. To list them: sbx-net status", where);
    json_decref(states);
    return chosen;
}

static bool read_question(const json_t *state, const json_t *item, struct run_question *out)
{
    struct question *question = &out->question;
    text_copy(out->run, sizeof out->run, scan_text(state, "run"));
    text_copy(out->workspace, sizeof out->workspace, scan_text(state, "workspace"));
    text_copy(question->program, sizeof question->program, scan_text(item, "program"));
    question->waiting = json_is_true(json_object_get(item, "waiting"));
    question->offers_read_only = json_is_true(json_object_get(item, "offers_read_only"));
    question->destination.port = (uint16_t)scan_number(item, "port");
    return host_parse(reader_of(scan_text(item, "host")), &question->destination.host, NULL);
}

bool control_client_list_questions(const struct xdg_dirs *xdg, struct run_question **out,
                                   size_t *count, struct error *error)
{
    *count = 0;
    json_t *states = control_client_list_runs(xdg, error);
    if (!states)
        return false;
    for (size_t i = 0; i < json_array_size(states); i++) {
        const json_t *state = json_array_get(states, i);
        const json_t *items = json_object_get(state, "questions");
        for (size_t j = 0; j < json_array_size(items); j++) {
            struct run_question question;
            if (read_question(state, json_array_get(items, j), &question))
                MEMORY_APPEND(*out, *count, question);
        }
    }
    json_decref(states);
    return true;
}

/* Releases `state`, a reply or NULL. */
static bool check_reply(json_t *state, struct error *error)
{
    if (!state)
        return error_set(error, "the run has ended");
    const char *failure =
        json_object_get(state, "stopped") ? "the run is stopped" : scan_text(state, "error");
    const bool done = !*failure;
    if (!done)
        error_format(error, "%s", failure);
    json_decref(state);
    return done;
}

bool control_client_request(const struct xdg_dirs *xdg, const char *run, json_t *request,
                            struct error *error)
{
    json_t *state = query_run(xdg, run, request, REQUEST_TIMEOUT_MS);
    json_decref(request);
    return check_reply(state, error);
}

/* A run of an older version ignores a request that it does not know, and replies as ever. */
static bool check_exec_reply(json_t *state, struct error *error)
{
    const bool is_started = json_is_true(json_object_get(state, "exec"));
    if (!check_reply(state, error))
        return false;
    if (!is_started)
        return error_set(error, "the run was started by an older sbx-net, which has no exec");
    return true;
}

int control_client_exec(const struct xdg_dirs *xdg, const char *run, const struct packet_fds *fds,
                        struct error *error)
{
    const int fd = control_socket();
    json_t *request = json_pack("{sb}", "exec", true);
    json_t *state = query_on(fd, xdg, run, request, fds, REQUEST_TIMEOUT_MS);
    json_decref(request);
    if (check_exec_reply(state, error))
        return fd;
    memory_auto_close(&fd);
    return -1;
}

bool control_client_answer(const struct xdg_dirs *xdg, const char *run,
                           const struct destination *destination, enum choice choice,
                           struct error *error)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(destination, target);
    return control_client_request(
        xdg, run, json_pack("{ss ss}", "destination", target, "answer", CHOICES[choice].name),
        error);
}
