#include "launcher/backend/native/diagnose.h"

#include "launcher/util/path.h"

enum { MAX_FILE = 16 * 1024 * 1024 };

static bool file_has(const char *path, const char *text)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_add(&file, "\n", 1);
    return path_read_file(path, MAX_FILE, &file) &&
           memmem(file.memory, file.length, text, strlen(text));
}

static void survey(struct obstacles *out)
{
    static const char MOUNTS[] = "/proc/self/mountinfo";
    *out = (struct obstacles){
        .no_namespaces_left = file_has("/proc/sys/user/max_user_namespaces", "\n0\n"),
        .root_only = file_has("/proc/sys/kernel/unprivileged_userns_clone", "\n0\n"),
        .apparmor_restricts =
            file_has("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "\n1\n"),
        .seccomp_filter = file_has("/proc/self/status", "\nSeccomp:\t2"),
        .container_apparmor = file_has("/proc/self/attr/current", "-default"),
        .masked_proc = file_has(MOUNTS, " /proc/sys ") || file_has(MOUNTS, " /proc/kcore ") ||
                       file_has(MOUNTS, " /proc/keys "),
    };
    if (readlink("/proc/self/exe", out->executable, sizeof out->executable - 1) < 0)
        strcpy(out->executable, "/usr/bin/sbx-net");
}

static void describe_container(const struct obstacles *obstacles, struct buffer *out)
{
    const struct {
        bool present;
        const char *option;
        const char *what;
    } FIXES[] = {
        {obstacles->seccomp_filter, "seccomp", "a seccomp filter is in force"},
        {obstacles->container_apparmor, "apparmor", "an AppArmor profile forbids mounting"},
        {obstacles->masked_proc, "systempaths", "parts of /proc are covered"},
    };
    for (size_t i = 0; i < COUNT_OF(FIXES); i++) {
        if (FIXES[i].present)
            buffer_format(out, "\nHere %s. In Docker, add: --security-opt %s=unconfined",
                          FIXES[i].what, FIXES[i].option);
    }
}

void remedy_describe(const struct obstacles *obstacles, struct error *out)
{
    AUTO_BUFFER struct buffer text = {0};
    if (obstacles->no_namespaces_left)
        buffer_format(&text,
                      "\nThey are turned off. Run: sudo sysctl user.max_user_namespaces=15000");
    if (obstacles->root_only)
        buffer_format(
            &text,
            "\nOnly root may make them. Run: sudo sysctl kernel.unprivileged_userns_clone=1");
    if (obstacles->apparmor_restricts)
        buffer_format(
            &text,
            "\nAppArmor restricts them. Save these two lines as /etc/apparmor.d/sbx-net:\n"
            "  abi <abi/4.0>,\n"
            "  profile sbx-net \"%s\" flags=(unconfined) { userns, }\n"
            "Then run: sudo apparmor_parser -r /etc/apparmor.d/sbx-net",
            obstacles->executable);
    describe_container(obstacles, &text);
    if (text.length == 0)
        buffer_format(&text, "\nNone of the usual obstacles is there. A chroot, a limit in "
                             "/proc/sys/user or a\nsecurity module can be the cause.");
    error_format(
        out, "sbx-net needs unprivileged user namespaces, with mounts and a network in them.%.*s",
        (int)text.length, text.memory);
}

void remedy_explain(const char *step, struct error *error)
{
    const int cause = errno;
    struct obstacles obstacles;
    survey(&obstacles);
    remedy_describe(&obstacles, error);
    error_prefix(error, "%s%s%s.\n", step, cause ? ": " : "", cause ? strerror(cause) : "");
}

void remedy_fatal(const char *step)
{
    struct error error;
    remedy_explain(step, &error);
    error_fatal("%s", error.text);
}
