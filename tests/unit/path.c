#include "launcher/util/path.h"
#include "tests/unit/support.h"

TestSuite(path, .fini = scratch_remove);

static const char *make_tree(void)
{
    const char *root = scratch_enter();
    AUTO_FREE char *absolute = path_join(root, "a");
    cr_assert(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0);
    write_file("a/file", BYTES(""));
    const char *const links[][2] = {{"deep", "a/b"},        {"chain", "deep"},
                                    {"absolute", absolute}, {"a/b/up", "../file"},
                                    {"dangling", "a/none"}, {"loop", "loop"}};
    for (EACH(link, links))
        cr_assert(symlink((*link)[1], (*link)[0]) == 0, "%s", (*link)[0]);
    return root;
}

TEST(path, resolves_as_the_kernel_does_and_counts_the_links)
{
    static const struct {
        const char *given, *resolved;
        bool exists;
        size_t links;
    } CASES[] = {
        {"./a//b/./", "a/b", true, 0},
        {"a/b/../file", "a/file", true, 0},
        {"deep/..", "a", true, 1},
        {"absolute/b", "a/b", true, 1},
        {"chain/up", "a/file", true, 3},
        {"dangling", "a/none", false, 1},
        {"deep/new/./x", "a/b/new/x", false, 1},
        {"a/new/x/", "a/new/x", false, 0},
        {"a/b/up", "a/file", true, 1},
        {"./dangling", "a/none", false, 1},
        {"dangling/x", "a/none/x", false, 1},
        {"a/file/x", "a/file/x", false, 0},
    };
    const char *root = make_tree();
    for (EACH(row, CASES)) {
        AUTO_PATH struct path path = {0};
        AUTO_FREE char *expected = path_join(root, row->resolved);
        struct stat status;
        cr_assert(path_resolve(root, row->given, &path, NULL), "%s", row->given);
        expect_text(path.text, expected, row->given);
        cr_expect(path.exists == row->exists && path.links.count == row->links, "%s", row->given);
        if (row->exists)
            cr_expect(stat(row->given, &status) == 0 && status.st_ino == path.status.st_ino, "%s",
                      row->given);
    }
}

TEST(path, remembers_where_a_link_really_lies)
{
    const char *root = make_tree();
    AUTO_FREE char *given = memory_format("/..%s/deep/up", root);
    AUTO_FREE char *place = path_join(root, "a/b/up");
    AUTO_PATH struct path path = {0};
    cr_assert(path_resolve("/elsewhere", given, &path, NULL) && path.links.count == 2);
    expect_text(path.links.items[1], place, "the link");
    expect_text(path.targets.items[1], "../file", "its target");
}

TEST(path, refuses_a_loop_and_a_way_back_from_a_missing_folder)
{
    static const struct {
        const char *given;
        bool valid;
    } CASES[] = {{"loop", false}, {"chain", true}, {"none/../deep", false}, {"a/../deep", true}};
    const char *root = make_tree();
    for (EACH(row, CASES)) {
        AUTO_PATH struct path path = {0};
        struct error error = {0};
        cr_expect(path_resolve(root, row->given, &path, &error) == row->valid, "%s", row->given);
        cr_expect(row->valid || strstr(error.text, row->given), "%s: %s", row->given, error.text);
    }
}

TEST(path, containment_goes_by_whole_components)
{
    static const struct {
        const char *inner, *outer;
        bool within;
    } CASES[] = {{"/a", "/a", true},   {"/a/b", "/a", true},  {"/a", "/", true}, {"/", "/", true},
                 {"/ab", "/a", false}, {"/a", "/a/b", false}, {"/", "/a", false}};
    for (EACH(row, CASES))
        cr_expect(path_within(row->inner, row->outer) == row->within, "%s in %s", row->inner,
                  row->outer);
}

TEST(path, going_up_ends_at_the_root)
{
    AUTO_FREE char *path = path_join("/", "a/b");
    cr_expect(path_go_up(path) && strcmp(path, "/a") == 0, "%s", path);
    cr_expect(path_go_up(path) && strcmp(path, "/") == 0, "%s", path);
    cr_expect(!path_go_up(path) && strcmp(path, "/") == 0, "%s", path);
}
