#include "launcher/backend/container/selinux.h"

#include "launcher/util/words.h"

#include <sys/xattr.h>

enum { MAX_LABEL = 256 };

/* With `z` every container may use the files, as other runs must; with `Z` only this one. */
const char *selinux_option(const struct container_mount *mount)
{
    if (mount->kind == SOURCE_STAGED || mount->kind == SOURCE_MASK)
        return ",Z";
    return mount->kind == SOURCE_VOLUME || mount->is_project ? ",z" : "";
}

static bool is_enforcing(void)
{
    AUTO_FCLOSE FILE *file = fopen("/sys/fs/selinux/enforce", "re");
    return file && fgetc(file) == '1';
}

static bool will_have_label(const struct container_mounts *mounts, const char *path)
{
    CONTAINER_MOUNTS_EACH(mount, mounts)
    {
        if (mount->is_project && path_within(path, mount->source))
            return true;
    }
    char label[MAX_LABEL] = {0};
    lgetxattr(path, "security.selinux", label, sizeof label - 1);
    return strstr(label, ":container_") != NULL;
}

void selinux_report_unlabelled(const struct container_mounts *mounts)
{
    if (!is_enforcing())
        return;
    CONTAINER_MOUNTS_EACH(mount, mounts)
    {
        if (mount->kind != SOURCE_HOST || will_have_label(mounts, mount->source))
            continue;
        AUTO_FREE char *quoted = words_quote(mount->source);
        error_report("SELinux may deny the container %s, and other paths outside the project.\n"
                     "To let containers use it, run: chcon -R -t container_file_t %s",
                     mount->source, quoted);
        return;
    }
}
