#include "launcher/supervisor/late_inspection.h"

#include "launcher/tools/tools.h"

#include <sys/mman.h>

static bool send_files(const struct late_inspection *late, struct reader certificate)
{
    struct mount_plan files = {0};
    tools_late_ca_certs(late->helper.grants, late->plan, certificate, &files);
    AUTO_BUFFER struct buffer bytes = {0};
    mount_plan_write_files(&files, &bytes);
    mount_plan_free(&files);
    AUTO_CLOSE const int list = memfd_create("files", MFD_CLOEXEC);
    if (pwrite(list, buffer_bytes(&bytes).data, bytes.length, 0) != (ssize_t)bytes.length)
        return false;
    return message_send(late->sandbox->channel, &(struct message){.type = MESSAGE_ADD_FILES}, list);
}

static void stop_waiting(struct late_inspection *late)
{
    if (!late->certificate_event)
        return;
    const int channel = event_get_fd(late->certificate_event);
    event_free(late->certificate_event);
    late->certificate_event = NULL;
    close(channel);
}

static void report_refusal(const struct late_inspection *late, const char *cause)
{
    terminal_notify(late->terminal,
                    "TLS to hosts that need inspection is refused until the next run: %s", cause);
}

static void on_certificate(evutil_socket_t channel, short what, void *context)
{
    (void)what;
    struct late_inspection *late = context;
    struct message message;
    AUTO_CLOSE int file = -1;
    message_receive(channel, ROUTE_PROXY_TO_SUPERVISOR, &message, &file);
    stop_waiting(late);
    AUTO_BUFFER struct buffer certificate = {0};
    if (!buffer_read_file(&certificate, file, PROXY_PROCESS_MAX_CA_SIZE)) {
        report_refusal(late, "OpenSSL or the root certificates could not be loaded");
        return;
    }
    if (!send_files(late, buffer_bytes(&certificate)))
        late_inspection_report(late, errno);
}

/* The proxy gets the helper's channel at once, so that connections wait while the helper starts. */
static bool start_helper(struct late_inspection *late)
{
    int report[2];
    if (!message_try_channel(report))
        return false;
    AUTO_CLOSE const int helpers_report = report[1];
    late->certificate_event =
        memory_checked(event_new(late->base, report[0], EV_READ, on_certificate, late));
    int sessions[2];
    if (!message_try_channel(sessions))
        return false;
    AUTO_CLOSE const int proxys_end = sessions[0];
    AUTO_CLOSE const int helpers_end = sessions[1];
    if (!proxy_process_start_late_helper(&late->helper, helpers_end, helpers_report, late->run))
        return false;
    event_add(late->certificate_event, NULL);
    proxy_process_send(late->proxy, &(struct message){.type = MESSAGE_LATE_HELPER}, proxys_end);
    return true;
}

void late_inspection_update(struct late_inspection *late, const struct policy *policy)
{
    if (late->is_settled)
        return;
    const struct rule *rule = policy_first_inspecting(policy);
    if (!rule)
        return;
    late->is_settled = true;
    if (!late->sandbox) {
        terminal_notify(late->terminal,
                        "%s:%u: TLS to inspected hosts is refused, as it is too late to make the "
                        "clients trust a new CA",
                        rule->source, rule->line);
        return;
    }
    if (!start_helper(late))
        report_refusal(late, strerror(errno));
}

void late_inspection_report(const struct late_inspection *late, int error)
{
    if (error != 0)
        terminal_notify(
            late->terminal,
            "inspection has started, but some programs will not trust it until the next "
            "run: cannot mount a bundle: %s",
            strerror(error));
    else
        terminal_notify(
            late->terminal,
            "inspection has started. A program that is already running may not trust it, "
            "and Node and pip need this first: . " TOOLS_CA_VARIABLES);
}

void late_inspection_end(struct late_inspection *late)
{
    stop_waiting(late);
    proxy_process_stop_tls_helper(&late->helper);
}
