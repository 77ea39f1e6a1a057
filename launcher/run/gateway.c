#include "launcher/run/gateway.h"

#include "launcher/supervisor/port_forward.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

/* The file may be a pipe, so that a decrypted key need not be on a disk. */
static bool read_pem(const char *option, const char *file, struct buffer *out, struct stat *status,
                     struct error *error)
{
    AUTO_CLOSE const int fd = open(file, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "%s: cannot read %s: %m", option, file);
    if (fstat(fd, status) < 0)
        return error_set(error, "%s: cannot read %s: %m", option, file);
    if (!buffer_read_file(out, fd, OPERATOR_CA_MAX_FILE_SIZE))
        return error_set(error, "%s: cannot read %s: %m", option, file);
    return true;
}

bool gateway_load_ca(struct gateway *gateway, struct run *run, struct error *error)
{
    struct tls_setup *tls_setup = &run->network.tls_setup;
    if (!gateway->ca_file)
        return tls_setup_prepare_gateway(&run->config.grants, NULL, tls_setup, error);
    /* The key of a non-dumpable process cannot be read from a core file or through /proc. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_set(error, "cannot protect the key in memory: %m");
    /* One file may hold both, so the certificates' buffer is erased too. */
    AUTO_ERASED_BUFFER struct buffer certificates = buffer_for_secret(OPERATOR_CA_MAX_FILE_SIZE);
    AUTO_ERASED_BUFFER struct buffer key = buffer_for_secret(OPERATOR_CA_MAX_FILE_SIZE);
    struct stat status;
    if (!read_pem("--ca", gateway->ca_file, &certificates, &status, error))
        return false;
    if (!read_pem("--ca-key", gateway->ca_key_file, &key, &status, error))
        return false;
    if (!operator_ca_load(buffer_bytes(&certificates), buffer_bytes(&key), &gateway->authority,
                          error))
        return false;
    if (S_ISREG(status.st_mode) && (status.st_mode & S_IROTH))
        error_report("WARNING: the mode of %s lets every user read the key", gateway->ca_key_file);
    return tls_setup_prepare_gateway(&run->config.grants, &gateway->authority.ca, tls_setup, error);
}

static enum port_sharing sharing_of(const struct gateway *gateway, int worker)
{
    if (gateway->worker_count == 1)
        return PORT_EXCLUSIVE;
    return worker == 0 ? PORT_SHARED_FIRST : PORT_SHARED_FURTHER;
}

static bool start_worker(const struct gateway *gateway, struct run *run, int index,
                         struct gateway_settings settings, struct error *error)
{
    const enum port_sharing sharing = sharing_of(gateway, index);
    AUTO_CLOSE const int listener =
        port_forward_listen_for_worker(&gateway->listen, sharing, error);
    if (listener < 0)
        return false;
    const bool has_metrics = gateway->metrics.port != 0;
    AUTO_CLOSE const int metrics =
        has_metrics ? port_forward_listen_for_worker(&gateway->metrics, sharing, error) : -1;
    if (has_metrics && metrics < 0)
        return false;
    settings.metrics_listener = metrics;
    run->network.gateway = &settings;
    AUTO_CLOSE const int channel =
        run_network_start(&run->network, &run->config, &run->log.audit, &run->sandbox.available);
    run->network.gateway = NULL;
    /* A worker that cannot take this has ended, and the wait for it reports why. */
    message_send(channel, &(struct message){MESSAGE_LISTENER, .as.listener = {SOCKET_SHARED}},
                 listener);
    return true;
}

bool gateway_start_workers(struct gateway *gateway, struct run *run, struct error *error)
{
    const struct gateway_settings settings = {
        .counters = mmap(NULL, sizeof(struct counters), PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .balancers = gateway->balancers,
        .balancer_count = gateway->balancer_count,
        .worker_count = gateway->worker_count,
        .started_at = time(NULL),
        .ca_expires_at = gateway->authority.expires_at,
    };
    if (settings.counters == MAP_FAILED)
        return error_set(error, "cannot start the proxy: %m");
    for (int i = 0; i < gateway->worker_count; i++) {
        if (!start_worker(gateway, run, i, settings, error))
            return false;
    }
    /* Only the workers sign. OpenSSL leaves copies in freed memory, so we stay non-dumpable. */
    run->network.tls_setup.ca = NULL;
    operator_ca_free(&gateway->authority);
    return run_network_await(&run->network, error);
}
