#include "launcher/backend/native/diagnose.h"

#include "launcher/util/path.h"

enum { MAX_FILE = 16 * 1024 * 1024 };

/* A newline is put before the content, so that `text` can match at the start of any line. */
static bool file_contains(const char *path, const char *text)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_add(&file, "\n", 1);
    if (!path_read_file(path, MAX_FILE, &file))
        return false;
    return memmem(file.memory, file.length, text, strlen(text)) != NULL;
}

static bool is_proc_masked(void)
{
    static const char *const MOUNT_POINTS[] = {" /proc/sys ", " /proc/kcore ", " /proc/keys "};
    for (size_t i = 0; i < COUNT_OF(MOUNT_POINTS); i++) {
        if (file_contains("/proc/self/mountinfo", MOUNT_POINTS[i]))
            return true;
    }
    return false;
}

static void detect_restrictions(struct host_restrictions *out)
{
    *out = (struct host_restrictions){
        .no_namespaces_left = file_contains("/proc/sys/user/max_user_namespaces", "\n0\n"),
        .root_only = file_contains("/proc/sys/kernel/unprivileged_userns_clone", "\n0\n"),
        .apparmor_restricts =
            file_contains("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "\n1\n"),
        .seccomp_filter = file_contains("/proc/self/status", "\nSeccomp:\t2"),
        .container_apparmor = file_contains("/proc/self/attr/current", "-default"),
        .masked_proc = is_proc_masked(),
    };
    if (readlink("/proc/self/exe", out->executable, sizeof out->executable - 1) < 0)
        strcpy(out->executable, "/usr/bin/sbx-net");
}

static void describe_container(const struct host_restrictions *restrictions, struct buffer *out)
{
    const struct {
        bool present;
        const char *option;
        const char *what;
    } FIXES[] = {
        {restrictions->seccomp_filter, "seccomp", "a seccomp filter is active"},
        {restrictions->container_apparmor, "apparmor", "an AppArmor profile forbids mounting"},
        {restrictions->masked_proc, "systempaths", "parts of /proc are covered"},
    };
    for (size_t i = 0; i < COUNT_OF(FIXES); i++) {
        if (FIXES[i].present)
            buffer_format(out, "\nHere %s. In Docker, add: --security-opt %s=unconfined",
                          FIXES[i].what, FIXES[i].option);
    }
}

void diagnose_describe(const struct host_restrictions *restrictions, struct error *out)
{
    AUTO_BUFFER struct buffer text = {0};
    if (restrictions->no_namespaces_left)
        buffer_format(&text,
                      "\nThey are turned off. Run: sudo sysctl user.max_user_namespaces=15000");
    if (restrictions->root_only)
        buffer_format(
            &text,
            "\nOnly root may make them. Run: sudo sysctl kernel.unprivileged_userns_clone=1");
    if (restrictions->apparmor_restricts)
        buffer_format(
            &text,
            "\nAppArmor restricts them. Save these two lines as /etc/apparmor.d/sbx-net:\n"
            "  abi <abi/4.0>,\n"
            "  profile sbx-net \"%s\" flags=(unconfined) { userns, }\n"
            "Then run: sudo apparmor_parser -r /etc/apparmor.d/sbx-net",
            restrictions->executable);
    describe_container(restrictions, &text);
    if (text.length == 0)
        buffer_format(&text, "\nNone of the usual obstacles is there. A chroot, a limit in "
                             "/proc/sys/user or a\nsecurity module can be the cause.");
    error_format(
        out, "sbx-net needs unprivileged user namespaces, with mounts and a network in them.%.*s",
        (int)text.length, text.memory);
}

void diagnose_explain(const char *step, struct error *error)
{
    const int cause = errno;
    struct host_restrictions restrictions;
    detect_restrictions(&restrictions);
    diagnose_describe(&restrictions, error);
    error_prefix(error, "%s%s%s.\n", step, cause ? ": " : "", cause ? strerror(cause) : "");
}

void diagnose_fatal(const char *step)
{
    struct error error;
    diagnose_explain(step, &error);
    error_fatal("%s", error.text);
}
