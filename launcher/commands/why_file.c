#include "launcher/commands/why_file.h"

#include "audit/record.h"
#include "audit/scan.h"
#include "launcher/inside/client.h"
#include "launcher/util/path.h"
#include "launcher/util/words.h"
#include "launcher/util/xdg.h"

/* Only the run itself knows which setting is the cause. */
static json_t *explain(const json_t *record, bool is_own_run)
{
    const char *path = scan_text(record, "path");
    json_t *finding = is_own_run ? inside_ask_json(INSIDE_PATH, path, NULL) : NULL;
    if (finding)
        return finding;
    const bool is_hidden = strcmp(scan_text(record, "reason"), "hidden") == 0;
    AUTO_FREE char *option = memory_format("%s %s", is_hidden ? "--read" : "--write", path);
    return json_pack("{ss so}", "reason", is_hidden ? "it is hidden" : "it is read-only",
                     "suggestion", record_string(option));
}

/*
 * --write takes only a path that exists, so a new file needs its folder. The home folder as a whole
 * cannot be granted, so there the path must be created first.
 */
static void move_to_existing(const struct xdg_dirs *xdg, char *path, json_t *out)
{
    while (access(path, F_OK) < 0) {
        AUTO_FREE char *folder = memory_string(path);
        if (!path_go_up(folder))
            return;
        if (path_within(xdg->home, folder) || path_within(xdg->config, folder) ||
            path_within(xdg->state, folder)) {
            json_object_set_new(out, "create", record_string(path));
            return;
        }
        path_go_up(path);
    }
}

/* `remedy` is an option's name, or a name and a path. */
static void add_command(const struct xdg_dirs *xdg, const json_t *record, const char *remedy,
                        json_t *out)
{
    AUTO_FREE char *words = memory_string(remedy);
    char *target = words;
    const char *option = strsep(&target, " ");
    if (target && strcmp(option, "--write") == 0)
        move_to_existing(xdg, target, out);
    /* --read shows a hidden path, but would leave it read-only. */
    if (strcmp(option, "--read") == 0 && strcmp(scan_text(record, "access"), "write") == 0)
        option = "--write";
    AUTO_FREE char *quoted = target ? words_quote(target) : memory_string("");
    AUTO_FREE char *command =
        memory_format("sbx-net run %s%s%s -- COMMAND", option, target ? " " : "", quoted);
    json_object_set_new(out, "command", record_string(command));
}

void why_file_describe(const json_t *record, bool is_own_run, json_t *out)
{
    const char *path = scan_text(record, "path");
    const bool writes = strcmp(scan_text(record, "access"), "write") == 0;
    AUTO_FREE char *what = memory_format("%s %s", writes ? "writing" : "reading", path);
    json_object_set_new(out, "what", record_string(what));
    json_auto_t *finding = explain(record, is_own_run);
    json_object_set(out, "cause", json_object_get(finding, "reason"));
    AUTO_XDG struct xdg_dirs xdg = {0};
    if (*path != '/' || !xdg_find(&xdg, NULL))
        return;
    if (path_within(path, xdg.config) || path_within(path, xdg.state))
        json_object_set_new(out, "cause", json_string("it is one of sbx-net's own files"));
    else if (*scan_text(finding, "suggestion"))
        add_command(&xdg, record, scan_text(finding, "suggestion"), out);
}
