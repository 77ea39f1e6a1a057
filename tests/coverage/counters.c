/* Linked into the coverage build alone, where the proxy has to be able to write its counters. */
#include "launcher/confine/shields.h"
#include "proxy/proxy.h"

#include <stdlib.h>

void __gcov_dump(void);
void __real_proxy_run(const struct proxy_settings *settings);

void __wrap_cell_enter(const struct shields *shields)
{
    (void)shields;
}

__attribute__((destructor(101))) static void choose_folder(void)
{
    setenv("GCOV_PREFIX", "/mnt/servers/coverage", 1);
}

void __wrap_proxy_run(const struct proxy_settings *settings)
{
    __real_proxy_run(settings);
    choose_folder();
    __gcov_dump();
}
