#include "launcher/backend/container/arguments.h"

#include "launcher/backend/container/selinux.h"
#include "launcher/backend/stdio.h"

#include <inttypes.h>

void arguments_add_tmpfs(const struct sandbox_spec *spec, const char *target, struct strings *words)
{
    memory_strings_format(words, "--tmpfs=%s:exec,mode=1777,size=%" PRIu64, target,
                          spec->plan->tmp_size);
}

static bool add_mounts(const struct engine *engine, const struct sandbox_spec *spec,
                       const struct container_mounts *mounts, struct strings *words,
                       struct error *error)
{
    CONTAINER_MOUNTS_EACH(mount, mounts)
    {
        const char *source = mount->source ? mount->source : "";
        if (strchr(mount->target, ':') || strchr(source, ':'))
            return error_set(error, "--backend %s cannot mount %s, as it has a colon", engine->name,
                             strchr(source, ':') ? source : mount->target);
        if (mount->kind == SOURCE_TMPFS)
            arguments_add_tmpfs(spec, mount->target, words);
        else
            memory_strings_format(words, "--volume=%s:%s:%s%s", source, mount->target,
                                  mount->is_readonly ? "ro" : "rw", selinux_option(mount));
    }
    selinux_report_unlabelled(mounts);
    return true;
}

static void add_rlimits(const struct limit_state *limit_state, struct strings *words)
{
    for (size_t i = 0; i < limit_state->rlimit_count; i++) {
        const struct rlimit *limit = &limit_state->rlimits[i].limit;
        memory_strings_format(words, "--ulimit=%s=%ju:%ju", limit_state->rlimits[i].name,
                              (uintmax_t)limit->rlim_cur, (uintmax_t)limit->rlim_max);
    }
}

void arguments_add_cgroup(const struct limit_state *limit_state, struct strings *words)
{
    const struct limits *limits = &limit_state->limits;
    if (limit_state->whole_tree && limits->memory) {
        memory_strings_format(words, "--memory=%" PRIu64, limits->memory);
        memory_strings_format(words, "--memory-swap=%" PRIu64, limits->memory);
    }
    if (limit_state->whole_tree && limits->cpu_percent)
        memory_strings_format(words, "--cpus=%d.%02d", limits->cpu_percent / 100,
                              limits->cpu_percent % 100);
    if (limit_state->whole_tree && limits->pids)
        memory_strings_format(words, "--pids-limit=%d", limits->pids);
}

/* The variables go in a file, because every user can read a command line. */
static bool add_variables(const struct engine *engine, const struct sandbox_spec *spec,
                          struct strings *words, struct error *error)
{
    static const char NAME[] = "variables";
    AUTO_BUFFER struct buffer text = {0};
    for (char *const *variable = spec->environment; *variable; variable++) {
        if (strpbrk(*variable, "\r\n"))
            return error_set(error, "--backend %s cannot pass %.*s, as it has several lines",
                             engine->name, (int)strcspn(*variable, "="), *variable);
        buffer_format(&text, "%s\n", *variable);
    }
    memory_strings_format(words, "--env-file=%s/%s", spec->staging, NAME);
    if (!path_replace_file(spec->staging, NAME, buffer_bytes(&text)))
        return error_set(error, "cannot write %s/%s: %m", spec->staging, NAME);
    return true;
}

bool arguments_add_create(const struct engine *engine, const struct sandbox_spec *spec,
                          const struct container_mounts *mounts, const char *name,
                          struct strings *words, struct error *error)
{
    memory_strings_format(words, "--name=%s", name);
    memory_strings_format(words, "--workdir=%s", spec->folder);
    memory_strings_format(words, "--user=%u:%u", geteuid(), getegid());
    /* With --tty, the engine puts its pty on all three streams. */
    if (stdio_has_only_terminals())
        memory_strings_add(words, "--tty");
    add_rlimits(spec->limit_state, words);
    arguments_add_cgroup(spec->limit_state, words);
    if (!add_mounts(engine, spec, mounts, words, error))
        return false;
    return add_variables(engine, spec, words, error);
}
