#include "launcher/terminal/modes.h"

#include "common/memory.h"
#include "common/text.h"

#define CSI "\033["

enum {
    SHIFT_OUT = 0x0e,
    SHIFT_IN = 0x0f,
    ESCAPE = 0x1b,
    MAX_KEY_STACK = 255, /* terminals keep fewer entries, and may be told to pop too many */
};

static const struct {
    unsigned number;
    bool set_by_default;
} PRIVATE_MODES[] = {
    {2026, false}, /* synchronised output, which freezes the display */
    {1, false},    /* application cursor keys */
    {5, false},    /* reverse video */
    {6, false},    /* positions relative to the margins */
    {7, true},     /* wrapping */
    {25, true},    /* a visible cursor */
    {66, false},   /* the application keypad */
    {69, false},   /* left and right margins */
    {9, false},    /* mouse reports: presses */
    {1000, false}, /* and releases */
    {1002, false}, /* and drags */
    {1003, false}, /* and all movement */
    {1005, false}, /* mouse coordinates: as UTF-8 */
    {1006, false}, /* as in SGR */
    {1015, false}, /* as in urxvt */
    {1016, false}, /* in pixels */
    {1004, false}, /* focus reports */
    {2004, false}, /* bracketed paste */
    {2031, false}, /* reports of a new colour scheme */
    {2048, false}, /* reports of a new size */
    {9001, false}, /* keys as Windows input records */
};
_Static_assert(COUNT_OF(PRIVATE_MODES) <= 32, "each mode needs a bit");

enum change {
    UNFINISHED_SEQUENCE = 1 << 0,
    ALTERNATE_SCREEN = 1 << 1,
    SCROLL_REGION = 1 << 2,
    KEYPAD = 1 << 3,
    INSERTING = 1 << 4,
    CURSOR_SHAPE = 1 << 5,
    XTERM_KEYS = 1 << 6,
    KITTY_KEYS = 1 << 7, /* set on the main screen without a push */
    CHARACTER_SET = 1 << 8,
    SHIFTED = 1 << 9,
    FIRST_ATTRIBUTE = 1 << 10, /* and a bit for each further row of ATTRIBUTES */
};

/* The SGR parameters that turn each attribute on, and the one that turns it off. */
static const struct {
    uint64_t first, last, off;
} ATTRIBUTES[] = {
    {1, 2, 22}, {3, 3, 23},   {4, 4, 24},   {21, 21, 24}, {5, 6, 25},   {7, 7, 27},     {8, 8, 28},
    {9, 9, 29}, {30, 38, 39}, {40, 48, 49}, {53, 53, 55}, {90, 97, 39}, {100, 107, 49},
};

enum {
    ALL_ATTRIBUTES = (FIRST_ATTRIBUTE << COUNT_OF(ATTRIBUTES)) - FIRST_ATTRIBUTE,
    RENDITION = ALL_ATTRIBUTES | CHARACTER_SET | SHIFTED,
};

static void set_bits(uint32_t *bits, uint32_t mask, bool set)
{
    *bits = set ? *bits | mask : *bits & ~mask;
}

/* A parameter that is missing, or is no number, reads as 0. */
static uint64_t take_number(struct reader *parameters, char separator)
{
    const struct reader item = reader_item(parameters, separator);
    uint64_t number;
    return text_to_number(item.data, item.length, UINT16_MAX, &number) ? number : 0;
}

static void save_cursor(struct modes *modes)
{
    modes->saved_rendition = modes->changes.others & RENDITION;
}

static void restore_cursor(struct modes *modes)
{
    set_bits(&modes->changes.others, RENDITION, false);
    modes->changes.others |= modes->saved_rendition;
}

static void follow_private_mode(struct modes *modes, uint64_t number, bool set)
{
    if (number == 47 || number == 1047 || number == 1049)
        set_bits(&modes->changes.others, ALTERNATE_SCREEN, set);
    if (number == 1049 && set)
        save_cursor(modes);
    if (number == 1049 && !set)
        restore_cursor(modes);
    for (size_t i = 0; i < COUNT_OF(PRIVATE_MODES); i++) {
        if (PRIVATE_MODES[i].number == number)
            set_bits(&modes->changes.private_modes, 1U << i,
                     set != PRIVATE_MODES[i].set_by_default);
    }
}

static void follow_set_mode(struct modes *modes, struct reader parameters, bool set)
{
    const bool is_private = reader_skip(&parameters, "?");
    while (parameters.length > 0) {
        const uint64_t number = take_number(&parameters, ';');
        if (is_private)
            follow_private_mode(modes, number, set);
        else if (number == 4)
            set_bits(&modes->changes.others, INSERTING, set);
    }
}

/* After 38, 48 and 58 comes either `5;INDEX` or `2;RED;GREEN;BLUE`. */
static void skip_colour(struct reader *parameters)
{
    for (int left = take_number(parameters, ';') == 2 ? 3 : 1; left > 0; left--)
        reader_item(parameters, ';');
}

static void follow_attributes(uint32_t *others, struct reader parameters)
{
    do {
        struct reader item = reader_item(&parameters, ';');
        const bool has_colon = reader_contains(item, ':');
        uint64_t code = 24; /* 4:0 turns underlining off, as 24 does. */
        if (!reader_is(item, "4:0"))
            code = take_number(&item, ':');
        if (code == 0)
            set_bits(others, ALL_ATTRIBUTES, false);
        if (!has_colon && (code == 38 || code == 48 || code == 58))
            skip_colour(&parameters);
        for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
            const bool on = code >= ATTRIBUTES[i].first && code <= ATTRIBUTES[i].last;
            if (on || code == ATTRIBUTES[i].off)
                set_bits(others, (uint32_t)FIRST_ATTRIBUTE << i, on);
        }
    } while (parameters.length > 0);
}

/* In kitty's keyboard protocol, each screen has a stack of its own. */
static void follow_kitty_keys(struct mode_changes *changes, struct reader parameters)
{
    const bool alternate = changes->others & ALTERNATE_SCREEN;
    uint32_t *depth = &changes->key_stack[alternate ? MODES_ALTERNATE_SCREEN : MODES_MAIN_SCREEN];
    if (reader_skip(&parameters, ">")) {
        *depth += *depth < MAX_KEY_STACK;
    } else if (reader_skip(&parameters, "<")) {
        const uint32_t given = (uint32_t)take_number(&parameters, ';');
        const uint32_t count = given ? given : 1;
        *depth -= count < *depth ? count : *depth;
    } else if (reader_skip(&parameters, "=")) {
        if (*depth == 0 && !alternate)
            set_bits(&changes->others, KITTY_KEYS, take_number(&parameters, ';') != 0);
    }
}

/* Full-screen programs end with a region that covers the whole screen, which is the default. */
static void follow_scroll_region(struct modes *modes, struct reader parameters)
{
    const uint64_t top = take_number(&parameters, ';');
    const uint64_t bottom = take_number(&parameters, ';');
    set_bits(&modes->changes.others, SCROLL_REGION, top > 1 || (bottom && bottom < modes->rows));
}

static bool has_only_numbers(struct reader parameters)
{
    for (uint8_t byte; reader_u8(&parameters, &byte);) {
        if (byte < '0' || byte > ';')
            return false;
    }
    return true;
}

/* Follows xterm's modifyOtherKeys, which is CSI > 4 ; LEVEL m. A missing level resets the mode. */
static void follow_xterm_keys(uint32_t *others, struct reader parameters)
{
    if (reader_is(parameters, ">4"))
        set_bits(others, XTERM_KEYS, false);
    else if (reader_skip(&parameters, ">4;"))
        set_bits(others, XTERM_KEYS, take_number(&parameters, ';') != 0);
}

static void follow_csi(struct modes *modes, struct reader parameters, char last)
{
    uint32_t *others = &modes->changes.others;
    if (last == 'h' || last == 'l')
        follow_set_mode(modes, parameters, last == 'h');
    else if (last == 'm' && has_only_numbers(parameters))
        follow_attributes(others, parameters);
    else if (last == 'm')
        follow_xterm_keys(others, parameters);
    else if (last == 'u')
        follow_kitty_keys(&modes->changes, parameters);
    else if (last == 'r' && has_only_numbers(parameters))
        follow_scroll_region(modes, parameters);
    else if (last == 'q' && reader_contains(parameters, ' '))
        set_bits(others, CURSOR_SHAPE, take_number(&parameters, ' ') != 0);
}

/* `body` is what lies between the ESC and the last byte. */
static void follow_sequence(struct modes *modes, struct reader body, char last)
{
    if (reader_skip(&body, "["))
        follow_csi(modes, body, last);
    else if (reader_is(body, "("))
        set_bits(&modes->changes.others, CHARACTER_SET, last != 'B');
    else if (body.length > 0)
        return;
    else if (last == '=' || last == '>')
        set_bits(&modes->changes.others, KEYPAD, last == '=');
    else if (last == '7')
        save_cursor(modes);
    else if (last == '8')
        restore_cursor(modes);
    else if (last == 'c') /* a full reset */
        *modes = (struct modes){.rows = modes->rows};
}

void modes_follow(struct modes *modes, struct reader output)
{
    struct escape *sequence = &modes->sequence;
    for (uint8_t byte; reader_u8(&output, &byte);) {
        if (byte == ESCAPE || sequence->state != ESCAPE_GROUND) {
            if (escape_feed(sequence, (char)byte) == ESCAPE_END)
                follow_sequence(modes, (struct reader){sequence->bytes, sequence->length - 1},
                                (char)byte);
        } else if (byte == SHIFT_OUT || byte == SHIFT_IN) {
            set_bits(&modes->changes.others, SHIFTED, byte == SHIFT_OUT);
        }
    }
    set_bits(&modes->changes.others, UNFINISHED_SEQUENCE, sequence->state != ESCAPE_GROUND);
}

/* The alternate screen's stack is out of reach, and has no effect, while the main one is shown. */
bool modes_are_default(const struct mode_changes *changes)
{
    return !changes->private_modes && !changes->others && !changes->key_stack[MODES_MAIN_SCREEN];
}

struct mode_changes modes_union(struct mode_changes a, struct mode_changes b)
{
    a.private_modes |= b.private_modes;
    a.others |= b.others;
    for (size_t i = 0; i < MODES_SCREEN_COUNT; i++)
        a.key_stack[i] = a.key_stack[i] > b.key_stack[i] ? a.key_stack[i] : b.key_stack[i];
    return a;
}

static void write_pop(uint32_t depth, struct buffer *out)
{
    if (depth > 0)
        buffer_format(out, CSI "<%uu", depth);
}

/* Resetting the scrolling region moves the cursor, so the cursor is restored after that. */
static void write_main_screen(const struct mode_changes *changes, struct buffer *out)
{
    const char *region = changes->others & SCROLL_REGION ? CSI "r" : "";
    if (changes->others & ALTERNATE_SCREEN) {
        write_pop(changes->key_stack[MODES_ALTERNATE_SCREEN], out);
        buffer_format(out, "%s" CSI "?1049l", region);
    } else if (*region) {
        buffer_format(out, "\0337%s\0338", region);
    }
    write_pop(changes->key_stack[MODES_MAIN_SCREEN], out);
}

void modes_write_undo(const struct mode_changes *changes, struct buffer *out)
{
    /* Leaving the alternate screen brings back the rendition that was saved on entering it. */
    static const struct {
        uint32_t changes;
        const char *undo;
    } UNDOS[] = {
        {KEYPAD, "\033>"},         {INSERTING, CSI "4l"},
        {CURSOR_SHAPE, CSI "0 q"}, {XTERM_KEYS, CSI ">4m"},
        {KITTY_KEYS, CSI "=0u"},   {RENDITION | ALTERNATE_SCREEN, CSI "m\033(B\017"},
    };
    if (changes->others & UNFINISHED_SEQUENCE)
        buffer_format(out, "\030\033\\"); /* cancel a control sequence, or end a string */
    write_main_screen(changes, out);
    for (size_t i = 0; i < COUNT_OF(PRIVATE_MODES); i++) {
        if (changes->private_modes & 1U << i)
            buffer_format(out, CSI "?%u%c", PRIVATE_MODES[i].number,
                          PRIVATE_MODES[i].set_by_default ? 'h' : 'l');
    }
    for (size_t i = 0; i < COUNT_OF(UNDOS); i++) {
        if (changes->others & UNDOS[i].changes)
            buffer_format(out, "%s", UNDOS[i].undo);
    }
}
