/*
 * Makes Chromium and Firefox trust the run's CA. Neither reads the system's bundle or a variable,
 * but both take further CAs from their policy files. The policies that the host has keep applying.
 */
#include "launcher/tools/tools.h"

#include <glob.h>
#include <jansson.h>

static const struct {
    const char *sign; /* exists if the browser is installed */
    const char *policies;
} CHROMIUMS[] = {
    {"/etc/chromium", "/etc/chromium/policies/managed"},
    {"/usr/lib/chromium", "/etc/chromium/policies/managed"},
    {"/opt/google/chrome", "/etc/opt/chrome/policies/managed"},
};

static const char *const FIREFOXES[] = {"/usr/lib/firefox-esr", "/usr/lib/firefox",
                                        "/usr/lib64/firefox", "/opt/firefox"};

/* If this file exists, Firefox ignores the one in its own folder. */
static const char FIREFOX_SYSTEM_POLICIES[] = "/etc/firefox/policies/policies.json";

static void put_policies(const struct tool_context *tools, const char *name, const json_t *policies)
{
    AUTO_FREE char *text = memory_checked(json_dumps(policies, JSON_COMPACT));
    tools_put_system_file(tools, name, reader_of(text));
}

static json_t *parse(struct reader text)
{
    reader_skip(&text, "\xef\xbb\xbf");
    return json_loadb(text.data, text.length, 0, NULL);
}

static void report_unreadable(const char *browser, const char *path)
{
    error_report("WARNING: %s will not trust the run's CA, as %s is not plain JSON.", browser,
                 path);
}

/* Of the files that set one policy, Chromium takes the last by name. */
static bool read_host_authorities(const struct tool_context *tools, const char *path, json_t *list)
{
    static const char KEY[] = "\"CACertificates\"";
    AUTO_BUFFER struct buffer file = {0};
    if (!tools_read(tools, path, &file))
        return true;
    const struct reader text = buffer_bytes(&file);
    if (text.length == 0 || !memmem(text.data, text.length, KEY, strlen(KEY)))
        return true;
    json_auto_t *policies = parse(text);
    if (!policies) {
        report_unreadable("Chromium", path);
        return false;
    }
    json_array_clear(list);
    json_array_extend(list, json_object_get(policies, "CACertificates"));
    return true;
}

/* Returns the base64 of a PEM certificate, on one line. */
static json_t *encoded_certificate(struct reader pem)
{
    AUTO_BUFFER struct buffer encoded = {0};
    while (pem.length > 0) {
        const struct reader line = reader_item(&pem, '\n');
        if (!reader_contains(line, '-'))
            buffer_add(&encoded, line.data, line.length);
    }
    return json_stringn(encoded.memory, encoded.length);
}

static void set_up_chromium(const struct tool_context *tools, const char *folder,
                            struct reader ca_cert)
{
    json_auto_t *list = json_array();
    AUTO_FREE char *pattern = path_join(folder, "*");
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    bool is_read = true;
    for (size_t i = 0; is_read && i < files.gl_pathc; i++)
        is_read = read_host_authorities(tools, files.gl_pathv[i], list);
    globfree(&files);
    if (!is_read)
        return;
    json_array_append_new(list, encoded_certificate(ca_cert));
    json_auto_t *policies = json_pack("{sO}", "CACertificates", list);
    AUTO_FREE char *path = path_join(folder, "~sbx-net.json"); /* The tilde sorts last. */
    put_policies(tools, path, policies);
}

/* Returns a member of an object, which is `empty` if the object lacked it. Takes over `empty`. */
static json_t *member(json_t *object, const char *key, json_t *empty)
{
    if (json_object_get(object, key))
        json_decref(empty);
    else
        json_object_set_new(object, key, empty);
    return json_object_get(object, key);
}

static void set_up_firefox(const struct tool_context *tools, const char *path)
{
    AUTO_BUFFER struct buffer file = {0};
    tools_read(tools, path, &file);
    json_auto_t *root = file.length > 0 ? parse(buffer_bytes(&file)) : json_object();
    json_t *policies = member(root, "policies", json_object());
    json_t *certificates = member(policies, "Certificates", json_object());
    json_t *list = member(certificates, "Install", json_array());
    if (json_array_append_new(list, json_string(TOOLS_CA_FILE)) < 0)
        report_unreadable("Firefox", path);
    else
        put_policies(tools, path, root);
}

void tools_browser_policies(const struct tool_context *tools, struct reader ca_cert)
{
    for (size_t i = 0; i < COUNT_OF(CHROMIUMS); i++) {
        if (access(CHROMIUMS[i].sign, F_OK) == 0)
            set_up_chromium(tools, CHROMIUMS[i].policies, ca_cert);
    }
    if (access(FIREFOX_SYSTEM_POLICIES, F_OK) == 0) {
        set_up_firefox(tools, FIREFOX_SYSTEM_POLICIES);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(FIREFOXES); i++) {
        AUTO_FREE char *path = path_join(FIREFOXES[i], "distribution/policies.json");
        if (access(FIREFOXES[i], F_OK) == 0)
            set_up_firefox(tools, path);
    }
}

static void add_temporary_folder(const struct tool_context *tools, const char *parent,
                                 const char *name)
{
    AUTO_PATH struct path folder = {0};
    if (!path_resolve("/", parent, &folder, NULL))
        return;
    AUTO_FREE char *path = path_join(folder.text, name);
    if (tools_is_empty_by_default(tools, path))
        mount_plan_replace(tools->plan, MOUNT_TEMP, path, NULL)->is_private = true;
}

/* Firefox waits forever if it cannot make its folder of profiles, even with --profile. */
void tools_firefox_profiles(const struct tool_context *tools)
{
    const struct xdg_dirs *xdg = &tools->grants->config->xdg;
    for (size_t i = 0; i < COUNT_OF(FIREFOXES); i++) {
        if (access(FIREFOXES[i], F_OK) < 0)
            continue;
        add_temporary_folder(tools, xdg->home, ".mozilla");
        add_temporary_folder(tools, xdg->config_home, "mozilla");
        return;
    }
}
