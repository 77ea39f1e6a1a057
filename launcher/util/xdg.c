#include "launcher/util/xdg.h"

#include "common/memory.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

/* The specification says to ignore a relative path. */
static char *from_variable(const char *variable, const char *base, const char *fallback)
{
    const char *value = getenv(variable);
    if (value && value[0] == '/')
        return memory_string(value);
    return memory_format("%s/%s", base, fallback);
}

bool xdg_find(struct xdg_dirs *out, struct error *error)
{
    *out = (struct xdg_dirs){0};
    const struct passwd *account = getpwuid(geteuid());
    const char *home = getenv("HOME");
    if (!home || !*home)
        home = account ? account->pw_dir : "";
    if (home[0] != '/')
        return error_set(error, "HOME must be set to an absolute path");

    AUTO_FREE char *uid = memory_format("%u", geteuid());
    AUTO_FREE char *state_home = from_variable("XDG_STATE_HOME", home, ".local/state");
    out->user = memory_string(account ? account->pw_name : uid);
    out->home = memory_string(home);
    if (account && account->pw_dir[0] == '/' && strcmp(account->pw_dir, home) != 0)
        out->account_home = memory_string(account->pw_dir);
    out->config_home = from_variable("XDG_CONFIG_HOME", home, ".config");
    out->data_home = from_variable("XDG_DATA_HOME", home, ".local/share");
    out->runtime = from_variable("XDG_RUNTIME_DIR", "/run/user", uid);
    out->config = memory_format("%s/sbx-net", out->config_home);
    out->state = memory_format("%s/sbx-net", state_home);
    out->logs = memory_format("%s/logs", out->state);
    out->allowlist = memory_format("%s/allowlist", out->config);
    return true;
}

bool xdg_make_folder(const char *path, struct error *error)
{
    if (access(path, F_OK) == 0)
        return true;
    AUTO_FREE char *partial = memory_string(path);
    for (char *end = partial; end;) {
        end = strchr(end + 1, '/');
        if (end)
            *end = '\0';
        if (mkdir(partial, S_IRWXU) < 0 && errno != EEXIST)
            return error_set(error, "cannot make the folder %s: %m", partial);
        if (end)
            *end = '/';
    }
    return true;
}

void xdg_free(struct xdg_dirs *xdg)
{
    char *const owned[] = {xdg->user,      xdg->home,     xdg->account_home, xdg->config_home,
                           xdg->data_home, xdg->runtime,  xdg->config,       xdg->state,
                           xdg->logs,      xdg->allowlist};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    *xdg = (struct xdg_dirs){0};
}
