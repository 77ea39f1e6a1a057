#include "launcher/supervisor/proxy_process.h"

#include "launcher/confine/privileges.h"
#include "launcher/confine/proxy_sandbox.h"
#include "launcher/supervisor/startup.h"
#include "launcher/util/fd.h"
#include "proxy/inspect/logins.h"
#include "proxy/inspect/nghttp2.h"
#include "proxy/io/openssl.h"
#include "proxy/tls_helper.h"
#include "proxy/wire/gzip.h"

#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool send_ca(const struct inspector *inspector, int channel)
{
    AUTO_CLOSE const int file = memfd_create("authority", MFD_CLOEXEC);
    if (!inspector_write_ca(inspector, file))
        return false;
    if (lseek(file, 0, SEEK_SET) < 0)
        return false;
    return message_send(channel, &(struct message){.type = MESSAGE_CA_CERTIFICATE}, file);
}

static void prepare_inspection(struct proxy_settings *settings)
{
    struct error error;
    /* The keys of a non-dumpable process cannot be read from a core file or through /proc. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        error_fatal("cannot protect the proxy's memory: %m");
    settings->inspector = inspector_new(&settings->inspection, settings->audit->run, &error);
    if (!settings->inspector)
        error_fatal("%s", error.text);
    /* A gateway's clients have its certificate already. */
    if (!settings->gateway) {
        if (!send_ca(settings->inspector, settings->supervisor))
            error_fatal("cannot hand over the run's certificate: %m");
    }
    /* The sandbox is set up meanwhile. Its command starts only once the proxy is ready. */
    if (!openssl_load(&error))
        error_fatal("%s", error.text);
    if (!nghttp2_load(&error))
        error_fatal("%s", error.text);
    if (!gzip_load(&error))
        error_fatal("%s", error.text);
}

static bool redirect_stdio(int stderr_fd)
{
    const int dev_null = open("/dev/null", O_RDWR);
    if (dup2(stderr_fd, STDERR_FILENO) < 0)
        return false;
    if (dup2(dev_null, STDIN_FILENO) < 0)
        return false;
    return dup2(dev_null, STDOUT_FILENO) >= 0;
}

static bool set_up_process(const char *name, int stderr_fd)
{
    if (!redirect_stdio(stderr_fd))
        return false;
    if (setsid() < 0)
        return false;
    if (chdir("/") < 0)
        return false;
    if (prctl(PR_SET_NAME, name) < 0)
        return false;
    return prctl(PR_SET_PDEATHSIG, SIGKILL) >= 0;
}

/*
 * Confining the proxy takes a millisecond, and on two cores that would hold up the plan or the
 * network namespace. The proxy reads nothing meanwhile, and no command starts until it is ready.
 */
static void await_listeners(int channel)
{
    poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, -1);
}

static _Noreturn void run_proxy_child(struct proxy_settings *settings, int stderr_fd,
                                      const struct sandbox_features *features)
{
    if (!set_up_process("sbx-net proxy", stderr_fd))
        error_fatal("cannot start the proxy: %m");
    const struct logins *logins = settings->inspection.secrets->logins;
    const int keep[] = {settings->supervisor, settings->sandbox, settings->audit->fd,
                        logins ? logins->fd : -1,
                        settings->gateway ? settings->gateway->metrics_listener : -1};
    fd_close_others(keep, COUNT_OF(keep));
    privileges_erase_argv_and_environ();
    if (settings->inspection.intercepts)
        prepare_inspection(settings);
    if (!settings->gateway)
        await_listeners(settings->sandbox);
    proxy_sandbox_enter(features);
    proxy_run(settings);
    _exit(0);
}

struct proxy_process proxy_process_start(struct proxy_settings settings,
                                         const struct sandbox_features *features)
{
    int channel[2];
    int stderr_pipe[2];
    message_channel(channel);
    settings.supervisor = channel[1];
    if (pipe2(stderr_pipe, O_CLOEXEC | O_NONBLOCK) < 0)
        error_fatal("cannot start the proxy: %m");
    const pid_t pid = fork();
    if (pid < 0)
        error_fatal("cannot start the proxy: %m");
    if (pid == 0)
        run_proxy_child(&settings, stderr_pipe[1], features);
    close(channel[1]);
    close(stderr_pipe[1]);
    return (struct proxy_process){.pid = pid, .channel = channel[0], .stderr_fd = stderr_pipe[0]};
}

static void isolate_tls_helper(const int *keep, size_t count)
{
    if (!set_up_process("sbx-net tls", open("/dev/null", O_WRONLY)))
        _exit(ERROR_EXIT_STATUS);
    fd_close_others(keep, count);
    privileges_erase_argv_and_environ();
}

/* The failure reaches the command, so it says nothing about the files that were tried. */
static _Noreturn void run_tls_helper_child(const struct tls_helper_process *process, int channel)
{
    struct error failure = {"no certificate authorities could be read; see SSL_CERT_FILE"};
    struct inspector_settings settings;
    const bool has_roots = process->load_roots(process, &settings);
    isolate_tls_helper(&channel, 1);
    struct inspector *inspector = NULL;
    if (has_roots && openssl_load(&failure))
        inspector = inspector_new(&settings, "", &failure);
    proxy_sandbox_enter(process->features);
    tls_helper_run(channel, inspector, failure.text);
    _exit(0);
}

/* If the fork fails, the proxy finds the channel closed. */
void proxy_process_start_tls_helper(struct proxy_process *proxy,
                                    const struct tls_helper_process *process, int channel)
{
    if (proxy->tls_helper != 0 || channel < 0)
        return;
    proxy->tls_helper = fork();
    if (proxy->tls_helper == 0)
        run_tls_helper_child(process, channel);
}

static _Noreturn void run_late_helper_child(const struct tls_helper_process *process, int channel,
                                            int report, const char *run)
{
    struct inspector_settings settings;
    if (!process->load_roots(process, &settings))
        _exit(ERROR_EXIT_STATUS);
    const int keep[] = {channel, report};
    isolate_tls_helper(keep, COUNT_OF(keep));
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        _exit(ERROR_EXIT_STATUS);
    struct error error;
    if (!openssl_load(&error))
        _exit(ERROR_EXIT_STATUS);
    settings.intercepts = true;
    struct inspector *inspector = inspector_new(&settings, run, &error);
    if (!inspector)
        _exit(ERROR_EXIT_STATUS);
    if (!send_ca(inspector, report))
        _exit(ERROR_EXIT_STATUS);
    close(report);
    proxy_sandbox_enter(process->features);
    tls_helper_run(channel, inspector, NULL);
    _exit(0);
}

bool proxy_process_start_late_helper(struct tls_helper_process *process, int channel, int report,
                                     const char *run)
{
    process->pid = fork();
    if (process->pid == 0)
        run_late_helper_child(process, channel, report, run);
    return process->pid > 0;
}

static void stop_helper(pid_t pid)
{
    if (pid <= 0)
        return;
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

void proxy_process_stop_tls_helper(const struct tls_helper_process *process)
{
    stop_helper(process->pid);
}

bool proxy_process_await(struct proxy_process *process, int *fd, struct error *error)
{
    struct message message;
    const enum startup_result result = startup_await(process->channel, ROUTE_PROXY_TO_SUPERVISOR,
                                                     STARTUP_TIMEOUT_MS, &message, fd, error);
    if (result != STARTUP_READY)
        proxy_process_reap(process, true, result == STARTUP_ENDED ? error : NULL);
    return result == STARTUP_READY;
}

bool proxy_process_await_ca(struct proxy_process *process, struct buffer *out, struct error *error)
{
    AUTO_CLOSE int file = -1;
    if (!proxy_process_await(process, &file, error))
        return false;
    if (!buffer_read_file(out, file, PROXY_PROCESS_MAX_CA_SIZE))
        return error_set(error, "cannot read the run's certificate: %m");
    return true;
}

bool proxy_process_has_room(const struct proxy_process *process)
{
    return poll(&(struct pollfd){.fd = process->channel, .events = POLLOUT}, 1, 0) > 0;
}

/* The channel holds several times what can be in flight, so it fills only if the proxy is stuck. */
void proxy_process_send(const struct proxy_process *process, const struct message *message, int fd)
{
    if (message_send(process->channel, message, fd))
        return;
    if (errno != EPIPE)
        kill(process->pid, SIGKILL);
}

bool proxy_process_reap(struct proxy_process *process, bool kill_first, struct error *error)
{
    stop_helper(process->tls_helper);
    if (kill_first)
        kill(process->pid, SIGKILL);
    int status = 0;
    waitpid(process->pid, &status, 0);
    char stderr_text[sizeof error->text / 2] = {0};
    const ssize_t length = read(process->stderr_fd, stderr_text, sizeof stderr_text - 1);
    if (length > 0 && stderr_text[length - 1] == '\n')
        stderr_text[length - 1] = '\0';
    close(process->channel);
    close(process->stderr_fd);
    process->pid = 0;
    if (length > 0)
        return error_set(error, "the proxy failed:\n%s", stderr_text);
    if (WIFSIGNALED(status))
        return error_set(error, "the proxy was ended by SIG%s", sigabbrev_np(WTERMSIG(status)));
    if (status != 0)
        return error_set(error, "the proxy failed");
    return true;
}

bool proxy_process_find_upstream(const struct settings *settings, struct upstream_route *out,
                                 struct error *error)
{
    const char *exceptions = getenv("no_proxy");
    if (!upstream_parse(settings->upstream_proxy, exceptions ? exceptions : getenv("NO_PROXY"), out,
                        error))
        return settings_refuse(settings_last(settings, KEY_UPSTREAM_PROXY), error, error);
    struct host *host = &out->proxy.host;
    if (out->kind == UPSTREAM_NONE || host->is_address || strchr(host->text, '.'))
        return true;
    /* Resolve a short name such as `proxy` here: the proxy's resolver uses no search domains. */
    struct addrinfo *found;
    struct address address = ADDRESS_LOOPBACKS[ADDRESS_V4];
    if (!host_is_localhost(host)) {
        if (getaddrinfo(host->text, NULL, NULL, &found) != 0)
            return true; /* Each connection will report the failure. */
        address_from_socket(found->ai_addr, &address, NULL);
        freeaddrinfo(found);
    }
    *host = host_from_address(&address);
    return true;
}
