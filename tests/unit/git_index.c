#include "launcher/git/index.h"
#include "tests/unit/support.h"

static const char *const PATHS[] = {"a", "app/b", "app/file12", "z/long/name"};
static const size_t HASH_SIZES[] = {20, 32};

/* Versions 2 and 3 store each path whole. */
static struct buffer sample(size_t hash_size, uint16_t extended_flags)
{
    static const char OBJECT[32] = "0123456789abcdef0123456789abcde";
    struct git_index_entry entries[COUNT_OF(PATHS)] = {0};
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        entries[i].object = (struct reader){OBJECT, hash_size};
        entries[i].flags = (uint16_t)strlen(PATHS[i]);
        entries[i].stored_path = (struct reader){PATHS[i], strlen(PATHS[i]) + 1};
    }
    entries[1].extended_flags = extended_flags;
    const struct git_index index = {.hash_size = hash_size,
                                    .entries = entries,
                                    .count = COUNT_OF(entries),
                                    .extensions = BYTES("TREE\0\0\0\2ab")};
    struct buffer file = {0};
    git_index_format(&index, &file);
    return file;
}

TEST(git_index, clearing_a_bit_gives_the_file_that_never_had_it)
{
    for (EACH(hash_size, HASH_SIZES)) {
        AUTO_GIT_INDEX struct git_index index = {.file =
                                                     sample(*hash_size, GIT_INDEX_SKIP_WORKTREE)};
        cr_assert(git_index_parse(&index, NULL));
        cr_expect_eq(index.version, 3);
        cr_expect_eq(index.hash_size, *hash_size);
        cr_expect_null(git_index_find(&index, "app"));
        struct git_index_entry *entry = git_index_find(&index, "app/b");
        cr_assert_eq(entry, &index.entries[1]);
        entry->extended_flags = 0;
        AUTO_BUFFER struct buffer cleared = {0};
        git_index_format(&index, &cleared);
        AUTO_BUFFER struct buffer plain = sample(*hash_size, 0);
        cr_expect(same_bytes(buffer_bytes(&cleared), buffer_bytes(&plain)));
    }
}

TEST(git_index, a_damaged_file_is_refused_or_survives_a_rewrite)
{
    unsigned refused = 0;
    for (int i = 0; i < 5000; i++) {
        AUTO_GIT_INDEX struct git_index index = {.file = sample(PICK(HASH_SIZES), 0)};
        index.file.memory[7] = (char)(2 + random_below(3));
        index.file.memory[random_below((unsigned)index.file.length)] = (char)random_below(256);
        if (random_below(4) == 0)
            index.file.length = random_below((unsigned)index.file.length);
        if (!git_index_parse(&index, NULL)) {
            refused++;
            continue;
        }
        AUTO_GIT_INDEX struct git_index copy = {0};
        git_index_format(&index, &copy.file);
        cr_assert(git_index_parse(&copy, NULL));
        cr_assert_eq(copy.count, index.count);
    }
    cr_expect(refused > 0 && refused < 5000);
}
