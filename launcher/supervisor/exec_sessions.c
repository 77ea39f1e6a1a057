#include "launcher/supervisor/exec_sessions.h"

#include "common/clock.h"
#include "common/message.h"
#include "launcher/config/secret_spec.h"
#include "launcher/trace/mask.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

/* A shorter value is not a real key, and would match inside unrelated words. */
enum { MIN_SECRET_LENGTH = 8 };

enum { STATUS_SIGNAL_BASE = 128 };

struct exec_session {
    struct exec_session **slot;
    const struct audit *audit;
    uint64_t number;
    int64_t started_ms;
    int client;
    int channel; /* to the back end */
    struct event *client_event;
    struct event *channel_event;
};

static void end_session(struct exec_session *session)
{
    event_free(session->client_event);
    event_free(session->channel_event);
    close(session->client);
    close(session->channel);
    *session->slot = NULL;
    free(session);
}

/* A client that is gone counts as a terminal that has hung up. */
static void on_client(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    const struct exec_session *session = context;
    struct message message;
    const enum message_result result =
        message_receive(fd, ROUTE_SUPERVISOR_TO_SANDBOX, &message, NULL);
    if (result == MESSAGE_CLOSED) {
        event_del(session->client_event);
        message_send_signal(session->channel, MESSAGE_SIGNAL_GROUP, SIGHUP);
        message_send_signal(session->channel, MESSAGE_SIGNAL_GROUP, SIGCONT);
    }
    if (result != MESSAGE_RECEIVED)
        return;
    if (message.type == MESSAGE_SIGNAL || message.type == MESSAGE_SIGNAL_GROUP)
        message_send(session->channel, &message, -1);
}

int exec_sessions_status(const struct message *last)
{
    if (last->type != MESSAGE_EXITED)
        return ERROR_EXIT_STATUS;
    const int status = last->as.exited.wait_status;
    return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static void on_channel(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct exec_session *session = context;
    struct message message;
    const enum message_result result =
        message_receive(fd, ROUTE_SANDBOX_TO_SUPERVISOR, &message, NULL);
    if (result == MESSAGE_NONE)
        return;
    if (result == MESSAGE_RECEIVED) {
        audit_exec_exit(session->audit, session->number, exec_sessions_status(&message),
                        clock_ms() - session->started_ms);
        message_send(session->client, &message, -1);
    }
    end_session(session);
}

/* The user's shell may have expanded a secret's variable in the command line. */
static void replace_secret(const char *name, struct strings *command)
{
    const char *variable = getenv(name);
    const struct reader trimmed = secret_spec_trim_value(reader_of(variable ? variable : ""));
    if (trimmed.length < MIN_SECRET_LENGTH)
        return;
    AUTO_FREE char *value = memory_format("%.*s", (int)trimmed.length, trimmed.data);
    AUTO_FREE char *placeholder = secret_spec_placeholder(name);
    for (size_t i = 0; i < command->count; i++) {
        AUTO_FREE char *word = command->items[i];
        command->items[i] = memory_replaced(word, value, placeholder);
        explicit_bzero(word, strlen(word));
    }
    explicit_bzero(value, trimmed.length);
}

static void replace_secrets(const struct settings *settings, struct strings *command)
{
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        AUTO_FREE char *name = secret_spec_name(line->value);
        if (secret_spec_gives_placeholder(settings, line))
            replace_secret(name, command);
    }
}

static bool log_command(struct exec_sessions *sessions, const struct strings *command)
{
    AUTO_STRINGS struct strings shown = mask_command(&(struct strings){0}, command);
    return audit_exec(sessions->audit, ++sessions->started, shown.items);
}

/* Returns our end of a new channel on which the back end has the request, or -1 with errno set. */
static int send_request(const struct sandbox *sandbox, const struct exec_request *request,
                        struct packet_fds fds)
{
    AUTO_CLOSE const int texts = exec_request_write(request);
    if (texts < 0)
        return -1;
    fds.items[EXEC_REQUEST_TEXTS] = texts;
    int ends[2];
    if (!message_try_channel(ends))
        return -1;
    AUTO_CLOSE const int theirs = ends[1];
    if (exec_request_send(ends[0], &fds)) {
        if (message_send(sandbox->channel, &(struct message){.type = MESSAGE_EXEC}, theirs))
            return ends[0];
    }
    memory_auto_close(&ends[0]);
    return -1;
}

static struct event *watch(struct event_base *base, int fd, event_callback_fn callback,
                           struct exec_session *session)
{
    struct event *event =
        memory_checked(event_new(base, fd, EV_READ | EV_PERSIST, callback, session));
    event_add(event, NULL);
    return event;
}

static void add_session(const struct exec_sessions *sessions, struct exec_session **slot,
                        int client, int channel)
{
    struct exec_session *session = memory_zeroed(sizeof *session);
    *session = (struct exec_session){
        .slot = slot,
        .audit = sessions->audit,
        .number = sessions->started,
        .started_ms = clock_ms(),
        .client = client,
        .channel = channel,
        .client_event = watch(sessions->base, client, on_client, session),
        .channel_event = watch(sessions->base, channel, on_channel, session),
    };
    *slot = session;
}

static struct exec_session **find_free_slot(struct exec_sessions *sessions)
{
    for (size_t i = 0; i < EXEC_MAX_COMMANDS; i++) {
        if (!sessions->items[i])
            return &sessions->items[i];
    }
    return NULL;
}

bool exec_sessions_start(struct exec_sessions *sessions, int client, const struct packet_fds *fds,
                         struct error *error)
{
    if (!sessions->sandbox)
        return error_set(error, "that is a proxy on its own, with no sandbox");
    /* A client that gave up waiting has told the user that the command did not start. */
    if (poll(&(struct pollfd){.fd = client, .events = POLLRDHUP}, 1, 0) != 0)
        return error_set(error, "the client has gone");
    struct exec_session **slot = find_free_slot(sessions);
    if (!slot)
        return error_set(error, "the run has %d further commands already", EXEC_MAX_COMMANDS);
    if (fds->count != EXEC_REQUEST_FD_COUNT)
        return error_set(error, "the run did not get the command's streams");
    AUTO_EXEC_REQUEST struct exec_request request = {0};
    if (!exec_request_read(fds->items[EXEC_REQUEST_TEXTS], &request))
        return error_set(error, "the run cannot read the command");
    replace_secrets(sessions->settings, &request.command);
    if (!log_command(sessions, &request.command))
        return error_set(error, "cannot write the audit log: %m");
    const int copy = fcntl(client, F_DUPFD_CLOEXEC, 0);
    const int channel = copy < 0 ? -1 : send_request(sessions->sandbox, &request, *fds);
    if (channel < 0) {
        memory_auto_close(&copy);
        error_format(error, "cannot pass the command to the sandbox: %m");
        audit_exec_exit(sessions->audit, sessions->started, ERROR_EXIT_STATUS, 0);
        return false;
    }
    add_session(sessions, slot, copy, channel);
    return true;
}

void exec_sessions_close(struct exec_sessions *sessions)
{
    for (size_t i = 0; i < EXEC_MAX_COMMANDS; i++) {
        if (sessions->items[i])
            end_session(sessions->items[i]);
    }
}
