#include "launcher/confine/systemd.h"

#include "common/text.h"
#include "launcher/confine/cgroup.h"
#include "launcher/tools/subprocess.h"

enum { ATTEMPTS = 1000, RETRY_US = 5000, MAX_OUTPUT = 4096 };

char *systemd_enter_scope(const struct grants *grants)
{
    AUTO_FREE char *unit = memory_format("sbx-net-%d.scope", getpid());
    AUTO_FREE char *call =
        memory_format("busctl %s --timeout=5 call org.freedesktop.systemd1 "
                      "/org/freedesktop/systemd1 org.freedesktop.systemd1.Manager "
                      "StartTransientUnit 'ssa(sv)a(sa(sv))' %s fail 3 PIDs au 1 %d Delegate b "
                      "true CollectMode s inactive-or-failed 0",
                      geteuid() == 0 ? "--system" : "--user", unit, getpid());
    AUTO_SUBPROCESS struct subprocess busctl;
    AUTO_BUFFER struct buffer output = {0};
    if (!subprocess_prepare("busctl", call, grants, &busctl, NULL))
        return NULL;
    busctl.discard_stderr = true;
    if (!subprocess_collect(&busctl, MAX_OUTPUT, &output))
        return NULL;
    /* The call only queues a job, so wait until systemd has moved this process. */
    for (int i = 0; i < ATTEMPTS; i++) {
        AUTO_FREE char *own = cgroup_of(getpid());
        if (own && text_ends_with(own, unit))
            return memory_string(own);
        usleep(RETRY_US);
    }
    return NULL;
}
