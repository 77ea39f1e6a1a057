/*
 * Plans what the command sees of the file system.
 *
 * Nothing in this folder mounts anything. grants_resolve() turns the settings into checked paths,
 * layout_plan() turns those paths into a mount plan, and the back end carries out the plan.
 *
 *   grants                  the paths that the settings name
 *   pattern_matches, walk   the paths that `hide` and `readonly` patterns match
 *   mount_plan              the sorted list of mounts
 *   mirror_children         the host's entries that a mirrored folder shows
 *   base_mounts             system folders, /dev, /proc and the generated files in /etc
 *   devices                 the devices for `device` and `gpu`
 *   volumes                 the persistent folders for `cache` and `state`
 *   copy_list, copy_sync    list the host's files for a volume, and copy them in
 *   copy_merge              merges the host's changes into a JSON file in a volume
 *   copy_records            what was copied, and the versions that it replaced
 *   conversations           the folders of one project's conversations
 *   tool_folders            the host's installations that show inside those volumes
 *   toolchains              what the read scope of that name shows, by `toolchain_paths`
 *   agent_commands          the scripts that an agent's settings run
 *   readonly                read-only mounts inside writable folders
 *   git_copies              private copies of git's config and hooks
 *   hide                    hides the grants, `hidden_paths` and the targets of `hidden_links`
 *   protect_rules           the paths that are writable, but reviewed when the run ends
 *   pid_files               the pid files that servers outside the sandbox hold
 *   access                  explains what the plan allows for one path
 *   access_inside           the same for the command, which must not learn what is hidden
 *   changes                 detects changes to sensitive workspace files
 */
#pragma once

#include "launcher/fs/git_copies.h"
#include "launcher/fs/grants.h"
#include "launcher/fs/protect_rules.h"
#include "launcher/fs/readonly.h"

struct layout {
    struct mount_plan plan;
    struct fixed_files fixed;
    bool can_mount_copies; /* If not, git's config and hooks stay read-only. */
    struct git_copies git_copies;
    struct protect_rules protect;
    struct strings variables; /* environment variables that point tools at files made for them */
    struct strings watched;   /* paths that should not change, even if no mount protects them */
    bool sets_push_default;   /* git's config has a push.default other than git's own */
};

#define AUTO_LAYOUT __attribute__((cleanup(layout_free)))

/* `out` must be empty except for `fixed` and `can_mount_copies`. */
bool layout_plan(const struct grants *grants, struct layout *out, struct error *error);

void layout_free(struct layout *layout);
