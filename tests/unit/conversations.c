#include "launcher/fs/conversations.h"

#include <criterion/criterion.h>

/* The long name is the one that Claude Code made in that directory. */
Test(conversations, folders_are_named_as_claude_code_names_them)
{
    AUTO_FREE char *plain = conversations_folder_name("/home/me/my_app.2");
    cr_assert_str_eq(plain, "-home-me-my-app-2");

    char letters[211] = {0};
    memset(letters, 'a', sizeof letters - 1);
    AUTO_FREE char *path = memory_format("/tmp/fo/é😀_xé😀_x/%s", letters);
    AUTO_FREE char *expected = memory_format("-tmp-fo-----x----x-%.181s-u0njv4", letters);
    AUTO_FREE char *name = conversations_folder_name(path);
    cr_assert_str_eq(name, expected);
}
