#include "launcher/backend/container/accounts.h"

#include "launcher/backend/staging.h"

bool accounts_write(const char *folder, const struct xdg_dirs *xdg, bool as_root)
{
    const uid_t uid = as_root ? 0 : geteuid();
    const gid_t gid = as_root ? 0 : getegid();
    const char *name = uid == 0 ? "root" : xdg->user;
    if (!*name || strpbrk(name, ":\n"))
        name = "user";
    AUTO_FREE char *passwd = memory_format(
        "%s:x:%u:%u::%s:/bin/sh\n%snobody:x:65534:65534::/nonexistent:/bin/false\n", name, uid, gid,
        strpbrk(xdg->home, ":\n") ? "/" : xdg->home, uid ? "root:x:0:0::/root:/bin/sh\n" : "");
    AUTO_FREE char *group = memory_format("root:x:0:\n%s:x:%u:\nnogroup:x:65534:\n", name, gid);
    if (!staging_write_public(folder, "passwd", reader_of(passwd)))
        return false;
    return staging_write_public(folder, "group", reader_of(group));
}
