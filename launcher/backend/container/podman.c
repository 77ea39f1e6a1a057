#include "launcher/backend/container/podman.h"

#include "launcher/backend/container/arguments.h"

const struct engine PODMAN = {.name = "podman"};

bool podman_check(const struct grants *grants, struct error *error)
{
    return engine_check(&PODMAN, grants, error);
}

bool podman_create_arguments(const struct sandbox_spec *spec, const struct container_mounts *mounts,
                             const char *name, struct strings *words, struct error *error)
{
    static const char *const ALWAYS[] = {
        "create",
        "--network=none",
        "--cap-drop=all",
        "--security-opt=no-new-privileges",
        "--pid=private",
        "--ipc=private",
        "--http-proxy=false",
        "--env-host=false",
        "--init",
        "--interactive",
        "--entrypoint=",
        "--log-driver=none",
        "--no-healthcheck",
        "--stop-timeout=0", /* Podman 3.4 has no `rm --time`. */
        "--image-volume=ignore",
    };
    for (size_t i = 0; i < COUNT_OF(ALWAYS); i++)
        memory_strings_add(words, ALWAYS[i]);
    if (geteuid() != 0)
        memory_strings_add(words, "--userns=keep-id");
    if (!arguments_add_create(&PODMAN, spec, mounts, name, words, error))
        return false;
    memory_strings_add(words, spec->grants->config->settings.image);
    for (char *const *word = spec->command; *word; word++)
        memory_strings_add(words, *word);
    return true;
}
