/* The command's output on a terminal. Taking the screen back always leaves it between sequences. */
#include "launcher/terminal/screen.h"
#include "common/text.h"
#include "launcher/terminal/modes.h"
#include "tests/fuzz/fuzz.h"

static void check_undo(struct reader input)
{
    struct modes modes = {.rows = 24};
    AUTO_BUFFER struct buffer undo = {0};
    modes_follow(&modes, input);
    modes_write_undo(&modes.changes, &undo);
    REQUIRE(modes_are_default(&modes.changes) == (undo.length == 0));
    modes_follow(&modes, buffer_bytes(&undo));
    REQUIRE(modes_are_default(&modes.changes));
}

FUZZ(input)
{
    check_undo(input);

    struct screen screen = {0};
    AUTO_BUFFER struct buffer ours = {0};
    screen_follow(&screen, input);
    screen_write_save(&screen, &ours);
    screen_write_restore(&screen, &ours);
    screen_follow(&screen, buffer_bytes(&ours));
    REQUIRE(screen_is_at_boundary(&screen));

    AUTO_FREE char *text = memory_checked(strndup(input.data, input.length));
    char shown[64];
    text_for_terminal(text, shown, sizeof shown);
    REQUIRE(fuzz_is_harmless(reader_of(shown)) && !strchr(shown, '\n'));
}
