#include "launcher/backend/exec_jobs.h"

#include "common/message.h"

#include <fcntl.h>
#include <signal.h>

static bool start_job(struct exec_jobs *jobs, int channel, exec_jobs_main *run, const void *context)
{
    AUTO_PACKET_FDS struct packet_fds fds = {0};
    if (!exec_request_receive(channel, &fds))
        return false;
    errno = EAGAIN;
    if (jobs->count == EXEC_MAX_COMMANDS)
        return false;
    const int copy = fcntl(channel, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return false;
    const pid_t pid = fork();
    if (pid == 0) {
        struct exec_request request = {0};
        exec_request_adopt(&fds, &request);
        run(context, &request);
    }
    if (pid < 0) {
        memory_auto_close(&copy);
        return false;
    }
    jobs->items[jobs->count++] = (struct exec_job){pid, copy};
    return true;
}

void exec_jobs_start(struct exec_jobs *jobs, int channel, exec_jobs_main *run, const void *context)
{
    if (!start_job(jobs, channel, run, context))
        exec_request_fail(channel);
}

void exec_jobs_watch(const struct exec_jobs *jobs, struct pollfd *watched)
{
    for (size_t i = 0; i < jobs->count; i++)
        watched[i] = (struct pollfd){jobs->items[i].channel, POLLIN, 0};
}

static void remove_job(struct exec_jobs *jobs, struct exec_job *job)
{
    close(job->channel);
    *job = jobs->items[--jobs->count];
}

/* A job that has only just been forked has no process group yet. */
static void deliver(pid_t pid, const struct message *message)
{
    const int signal = message->as.signal.number;
    if (message->type == MESSAGE_SIGNAL_GROUP) {
        if (killpg(pid, signal) == 0)
            return;
    }
    kill(pid, signal);
}

void exec_jobs_serve(struct exec_jobs *jobs, const struct pollfd *watched)
{
    /* Removing a job moves the last one, so the loop runs backwards. */
    for (size_t i = jobs->count; i-- > 0;) {
        if (!watched[i].revents)
            continue;
        struct message message;
        const enum message_result result =
            message_receive(watched[i].fd, ROUTE_SUPERVISOR_TO_SANDBOX, &message, NULL);
        if (result == MESSAGE_CLOSED)
            remove_job(jobs, &jobs->items[i]);
        else if (result == MESSAGE_RECEIVED)
            deliver(jobs->items[i].pid, &message);
    }
}

void exec_jobs_report_exit(struct exec_jobs *jobs, pid_t pid, int wait_status)
{
    for (struct exec_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (job->pid != pid)
            continue;
        message_send(job->channel,
                     &(struct message){MESSAGE_EXITED, .as.exited = {.wait_status = wait_status}},
                     -1);
        remove_job(jobs, job);
        return;
    }
}
