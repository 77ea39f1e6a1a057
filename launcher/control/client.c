#include "launcher/control/client.h"

#include "audit/scan.h"
#include "common/memory.h"
#include "common/text.h"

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
static json_t *query_run(const struct xdg_dirs *xdg, const char *run, const json_t *request,
                         int timeout_ms)
{
    struct sockaddr_un address;
    const socklen_t length = control_address(xdg, run, &address);
    AUTO_CLOSE const int fd = control_socket();
    if (connect(fd, (const struct sockaddr *)&address, length) < 0)
        return NULL;
    const pid_t pid = control_peer(fd);
    if (pid < 0)
        return NULL;
    if (is_stopped(pid))
        return stopped_state(run, pid);
    if (control_send(fd, request)) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 0)
            return stopped_state(run, pid);
    }
    return control_receive(fd);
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

bool control_client_request(const struct xdg_dirs *xdg, const char *run, json_t *request,
                            struct error *error)
{
    json_t *state = query_run(xdg, run, request, REQUEST_TIMEOUT_MS);
    json_decref(request);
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
