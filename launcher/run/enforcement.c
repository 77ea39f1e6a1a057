#include "launcher/run/enforcement.h"

#include "launcher/backend/native/probe.h"
#include "launcher/confine/landlock.h"

static const char *consequence_for_network(int abi)
{
    return abi >= LANDLOCK_ABI_PORTS ? "TCP works only to the proxy's port number, but on any "
                                       "host; UDP is open; other users can use the proxy"
                                     : "the network is OPEN; only programs that honour the proxy "
                                       "variables are checked; other users can use the proxy";
}

static const char *consequence(enum probe probe, int abi)
{
    switch (probe) {
    case PROBE_NAMESPACES:
        return "the command sees your other processes, and may be able to signal them";
    case PROBE_MOUNTS:
        return abi == 0 ? "ALL your files can be read and written"
                        : "nothing in the workspace is read-only or hidden; hidden folders can be "
                          "listed; modes of files can be changed;\n"
                          "  the host's Unix sockets may be in reach; only $TMPDIR is temporary, "
                          "and it has no cap";
    case PROBE_NETWORK:
        return consequence_for_network(abi);
    case PROBE_LANDLOCK:
        return "only mounts guard your files, and Unix sockets that the host binds later are in "
               "reach";
    default:
        return "all system calls are open to the command and to the proxy";
    }
}

static void survey(struct run *run)
{
    struct probe_result results[PROBE_COUNT];
    bool has[PROBE_COUNT];
    probe_all(run->layers.settings.max_landlock_abi, results);
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        has[probe] = results[probe].outcome < PROBE_FAILED;
    run->shields = (struct shields){has[PROBE_NAMESPACES], has[PROBE_MOUNTS], has[PROBE_NETWORK],
                                    has[PROBE_SECCOMP], 0};
    if (has[PROBE_LANDLOCK])
        landlock_find_abi(run->layers.settings.max_landlock_abi, &run->shields.landlock_abi, NULL);

    AUTO_BUFFER struct buffer text = {0};
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++) {
        if (has[probe])
            continue;
        memory_strings_add(&run->missing, probe_name(probe));
        buffer_format(&text, "\n%s: %s", probe_name(probe),
                      consequence(probe, run->shields.landlock_abi));
    }
    if (text.length > 0)
        error_report("WARNING: enforcement is warn, and these layers are MISSING:%.*s\nFor the "
                     "fixes, run: sbx-net doctor",
                     (int)text.length, text.memory);
    else
        error_report("enforcement is warn; no layer is missing");
}

bool enforcement_find_shields(struct run *run, struct error *error)
{
    const struct settings *settings = &run->layers.settings;
    run->shields = (struct shields){true, true, true, true, 0};
    if (settings->enforcement != ENFORCEMENT_WARN)
        return landlock_find_abi(settings->max_landlock_abi, &run->shields.landlock_abi, error);
    survey(run);
    return true;
}
