#include "launcher/fs/devices.h"

#include <glob.h>

static const char *const GPU_DEVICES[] = {
    "/dev/nvidia*",      "/dev/nvidia-caps/*", "/dev/kfd",
    "/dev/dri/renderD*", "/dev/dri/card*",     "/dev/dxg", /* WSL */
};

/* NixOS has the drivers' libraries here, in a folder that the sandbox replaces. */
static const char NIXOS_DRIVERS[] = "/run/opengl-driver";

static bool is_device(const struct path *path)
{
    return path->exists && (S_ISCHR(path->status.st_mode) || S_ISBLK(path->status.st_mode));
}

bool devices_check(const struct path *path, struct error *error)
{
    if (!path->exists)
        return error_set(error, "there is no such device");
    if (!is_device(path) || !path_within(path->text, "/dev"))
        return error_set(error, "that is not a device under /dev");
    if (access(path->text, R_OK) < 0 && access(path->text, W_OK) < 0)
        return error_set(error, "you may not open that device; you may need to join its group");
    return true;
}

static void add_grant(struct grant_list *list, struct path *path, const struct setting *line)
{
    MEMORY_APPEND(list->items, list->count, (struct grant){.path = *path, .line = line});
    *path = (struct path){0};
}

static void add_matches(struct grants *grants, const char *pattern, const struct setting *line)
{
    glob_t matches = {0};
    glob(pattern, 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", matches.gl_pathv[i], &path, NULL))
            continue;
        if (devices_check(&path, NULL) && !grants_find_containing(&grants->hide, path.text))
            add_grant(&grants->devices, &path, line);
    }
    globfree(&matches);
}

static void add_driver_libraries(struct grants *grants)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", NIXOS_DRIVERS, &path, NULL))
        return;
    if (path.exists && !grants_find_containing(&grants->hide, path.text))
        add_grant(&grants->read, &path, NULL);
}

bool devices_add_gpus(struct grants *grants, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    if (!settings->gpu || settings->backend != BACKEND_NATIVE)
        return true;
    const struct setting *line = settings_last(settings, KEY_GPU);
    const size_t named = grants->devices.count;
    for (size_t i = 0; i < COUNT_OF(GPU_DEVICES); i++)
        add_matches(grants, GPU_DEVICES[i], line);
    if (grants->devices.count == named)
        return grants_refuse_or_warn(
            line, &(struct error){"there is no NVIDIA, AMD or DRI device that you may open"},
            error);
    add_driver_libraries(grants);
    /* CUDA makes this device on first use, with a set-uid program that cannot work inside. */
    if (grants_find_containing(&grants->devices, "/dev/nvidiactl") &&
        access("/dev/nvidia-uvm", F_OK) < 0)
        error_report("--gpu: CUDA needs /dev/nvidia-uvm. To create it, run outside: "
                     "nvidia-modprobe -u -c 0");
    return true;
}
