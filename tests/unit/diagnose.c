#include "launcher/backend/native/diagnose.h"
#include "tests/unit/support.h"

TEST(diagnose, names_a_fix_for_each_obstacle_and_for_no_other)
{
    static const struct {
        struct host_restrictions restrictions;
        const char *fix;
    } ROWS[] = {
        {{.no_namespaces_left = true}, "sysctl user.max_user_namespaces="},
        {{.root_only = true}, "sysctl kernel.unprivileged_userns_clone=1"},
        {{.apparmor_restricts = true, .executable = "/a b/sbx-net"},
         "profile sbx-net \"/a b/sbx-net\" flags=(unconfined) { userns, }"},
        {{.seccomp_filter = true}, "--security-opt seccomp=unconfined"},
        {{.container_apparmor = true}, "--security-opt apparmor=unconfined"},
        {{.masked_proc = true}, "--security-opt systempaths=unconfined"},
        {{0}, "None of the usual obstacles"},
    };
    for (EACH(row, ROWS)) {
        struct error advice;
        diagnose_describe(&row->restrictions, &advice);
        for (EACH(other, ROWS))
            cr_expect((strstr(advice.text, other->fix) != NULL) == (other == row), "%s",
                      advice.text);
    }
}
