#include "launcher/supervisor/inside_server.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/message.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { REAP_RETRY_MS = 2 };

/* The responder must not hold the user's terminal, nor outlive the supervisor. */
static bool detach(void)
{
    const int dev_null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(dev_null, fd) < 0)
            return false;
    }
    if (prctl(PR_SET_NAME, "sbx-net answer") < 0)
        return false;
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static void confine(const struct sandbox_features *features, const struct inside_request *request,
                    int channel)
{
    const int keep[] = {request->client, request->file, channel};
    fd_close_others(keep, COUNT_OF(keep));
    privileges_erase_argv_and_environ();
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        _exit(ERROR_EXIT_STATUS);
    privileges_drop();
    if (features->landlock_abi > 0) {
        const struct landlock ruleset = landlock_begin(features->landlock_abi);
        landlock_enforce(&ruleset);
    }
    if (features->seccomp)
        seccomp_confine_responder();
}

static bool relay_link(const struct inside_request *request, int channel)
{
    if (!inside_send(channel, (struct reader){request->argument, strlen(request->argument) + 1}))
        return false;
    poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, -1);
    char reply[INSIDE_SERVER_LINK_REPLY_SIZE] = {0};
    if (recv(channel, reply, sizeof reply - 1, 0) <= 0)
        return false;
    return inside_send(request->client, reader_of(reply));
}

static bool serve(const struct inside_answers *answers, struct inside_request *request, int channel)
{
    if (!detach())
        return false;
    answers->prepare(answers->context, request);
    confine(answers->features, request, channel);
    if (!inside_send(request->client, reader_of(INSIDE_GREETING)))
        return false;
    if (!inside_receive_argument(request->client, request->service, request->argument))
        return false;
    if (request->service == INSIDE_LINK)
        return relay_link(request, channel);
    return answers->respond(answers->context, request);
}

static _Noreturn void run_responder(const struct inside_server *server, enum inside_service service,
                                    int client, int channel)
{
    struct inside_request request = {.service = service,
                                     .client = client,
                                     .approvals = server->approvals,
                                     .control_server = server->control_server,
                                     .file = -1};
    if (serve(&server->answers, &request, channel))
        inside_send(client, (struct reader){"", 1});
    _exit(0);
}

/* A responder has parsed hostile bytes, so its packet is checked again. */
static bool take_link(const struct inside_responder *responder)
{
    const struct inside_server *server = responder->server;
    char url[INSIDE_ARGUMENT_SIZE];
    const ssize_t length = recv(responder->channel, url, sizeof url, 0);
    if (length <= 0 || !server->on_link)
        return false;
    if (inside_parse_argument(INSIDE_LINK, (struct reader){url, (size_t)length}) != PARSE_DONE)
        return false;
    char reply[INSIDE_SERVER_LINK_REPLY_SIZE] = {0};
    server->on_link(server->link_context, url, reply);
    return send(responder->channel, reply, strlen(reply) + 1, MSG_NOSIGNAL) > 0;
}

static void free_slot(struct inside_responder *responder)
{
    event_free(responder->event);
    close(responder->channel);
    *responder = (struct inside_responder){0};
}

static void end_responder(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct inside_responder *responder = context;
    kill(responder->pid, SIGKILL);
    if (waitpid(responder->pid, NULL, WNOHANG) != 0) {
        free_slot(responder);
        return;
    }
    evtimer_assign(responder->event, responder->server->base, end_responder, responder);
    evtimer_add(responder->event, CLOCK_AFTER(REAP_RETRY_MS));
}

/* The channel is readable when the responder has exited, or has sent its one link. */
static void on_responder(evutil_socket_t fd, short what, void *context)
{
    struct inside_responder *responder = context;
    if (responder->service != INSIDE_LINK || !take_link(responder)) {
        end_responder(fd, what, responder);
        return;
    }
    event_assign(responder->event, responder->server->base, fd, EV_READ, end_responder, responder);
    event_add(responder->event, CLOCK_AFTER(INSIDE_RESPONDER_MS));
}

static struct inside_responder *find_free_slot(struct inside_server *server)
{
    for (size_t i = 0; i < COUNT_OF(server->responders); i++) {
        if (server->responders[i].pid == 0)
            return &server->responders[i];
    }
    return NULL;
}

void inside_server_add(struct inside_server *server, enum inside_service service, int client)
{
    struct inside_responder *responder = find_free_slot(server);
    if (!responder || client < 0 || !server->answers.features)
        return;
    int channel[2];
    if (!message_try_channel(channel))
        return;
    const pid_t pid = fork();
    if (pid == 0)
        run_responder(server, service, client, channel[1]);
    close(channel[1]);
    if (pid < 0) {
        close(channel[0]);
        return;
    }
    *responder = (struct inside_responder){
        server, service, pid, channel[0],
        memory_checked(event_new(server->base, channel[0], EV_READ, on_responder, responder))};
    event_add(responder->event, CLOCK_AFTER(INSIDE_RESPONDER_MS));
}

void inside_server_stop(struct inside_server *server)
{
    for (size_t i = 0; i < COUNT_OF(server->responders); i++) {
        struct inside_responder *responder = &server->responders[i];
        if (responder->pid == 0)
            continue;
        kill(responder->pid, SIGKILL);
        waitpid(responder->pid, NULL, 0);
        free_slot(responder);
    }
}
