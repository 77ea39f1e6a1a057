#include "launcher/fs/mount_plan.h"
#include "tests/unit/support.h"

#define AUTO_PLAN __attribute__((cleanup(mount_plan_free)))

struct step {
    enum mount_kind kind;
    const char *path;
};

/* The entries are in mount order: parents first, and a base mount before its overmounts. */
static const struct step TREE[] = {
    {MOUNT_READ, "/"},
    {MOUNT_WRITE, "/w"},
    {MOUNT_PIN, "/w"},
    {MOUNT_TEMP, "/w-2"},
    {MOUNT_PIN, "/w/git"},
    {MOUNT_READONLY, "/w/git"},
    {MOUNT_WRITE, "/w/git/open"},
    {MOUNT_MASK, "/w/key"},
};

TEST(mount_plan, is_the_same_whatever_the_order_of_adding)
{
    for (int round = 0; round < 200; round++) {
        AUTO_PLAN struct mount_plan plan = {0};
        for (unsigned count = random_below(20); count > 0; count--) {
            const struct step step = PICK(TREE);
            mount_plan_add(&plan, step.kind, step.path, NULL);
        }
        for (EACH(step, TREE))
            mount_plan_add(&plan, step->kind, step->path, NULL);
        cr_assert(plan.count == COUNT_OF(TREE), "round %d", round);
        for (size_t i = 0; i < plan.count; i++)
            cr_assert(plan.entries[i].kind == TREE[i].kind &&
                          strcmp(plan.entries[i].path, TREE[i].path) == 0,
                      "round %d has %s in place of %s", round, plan.entries[i].path, TREE[i].path);
    }
}

TEST(mount_plan, of_two_base_mounts_the_later_kind_wins)
{
    static const enum mount_kind CASES[][3] = {{MOUNT_READ, MOUNT_WRITE, MOUNT_WRITE},
                                               {MOUNT_WRITE, MOUNT_READ, MOUNT_WRITE},
                                               {MOUNT_LINK, MOUNT_FILE, MOUNT_FILE},
                                               {MOUNT_ABSENT, MOUNT_MIRROR, MOUNT_ABSENT}};
    for (EACH(row, CASES)) {
        AUTO_PLAN struct mount_plan plan = {0};
        mount_plan_add(&plan, (*row)[0], "/a", "first");
        mount_plan_add(&plan, (*row)[1], "/a", "second");
        cr_assert(plan.count == 1 && plan.entries[0].kind == (*row)[2], "case %td", row - CASES);
        expect_text(plan.entries[0].text, (*row)[2] == (*row)[0] ? "first" : "second", "the text");
    }
}

TEST(mount_plan, an_overmount_applies_down_to_the_next_base_mount)
{
    static const struct {
        const char *path, *base;
        bool is_readonly;
    } CASES[] = {
        {"/", "/", false},          {"/wx", "/", false},
        {"/w", "/w", false},        {"/w-2/x", "/w-2", false},
        {"/w/git", "/w", true},     {"/w/git/hooks/x", "/w", true},
        {"/w/github", "/w", false}, {"/w/git/open/x", "/w/git/open", false},
        {"/w/key", "/w", false},
    };
    AUTO_PLAN struct mount_plan plan = {0};
    for (EACH(step, TREE))
        mount_plan_add(&plan, step->kind, step->path, NULL);
    for (EACH(row, CASES)) {
        expect_text(mount_plan_base_of(&plan, row->path)->path, row->base, row->path);
        cr_expect(!mount_plan_base_at(&plan, row->path) == (strcmp(row->path, row->base) != 0),
                  "%s", row->path);
        cr_expect(mount_plan_is_under(&plan, MOUNT_READONLY, row->path) == row->is_readonly, "%s",
                  row->path);
    }
}

TEST(mount_plan, a_source_brings_its_identity_and_its_links)
{
    AUTO_PLAN struct mount_plan plan = {0};
    AUTO_PATH struct path source = {.text = memory_string("/real"),
                                    .status = {.st_dev = 3, .st_ino = 4}};
    memory_strings_add(&source.links, "/link");
    memory_strings_add(&source.targets, "real");
    mount_plan_add_source(&plan, MOUNT_WRITE, &source);
    const struct mount_entry *real = mount_plan_base_at(&plan, "/real"),
                             *link = mount_plan_base_at(&plan, "/link");
    cr_expect(real && real->kind == MOUNT_WRITE && real->device == 3 && real->inode == 4);
    cr_expect(link && link->kind == MOUNT_LINK && strcmp(link->text, "real") == 0);
}

TEST(mount_plan, knows_a_folder_that_was_missing_above_a_hidden_path)
{
    static const struct step STEPS[] = {
        {MOUNT_READ, "/"},
        {MOUNT_MIRROR, "/h"},
        {MOUNT_ABSENT, "/h/new/deep/key"},
        {MOUNT_ABSENT, "/h/new-2"},
        {MOUNT_MIRROR, "/h/old/deep"},
        {MOUNT_ABSENT, "/h/old/deep/key"},
    };
    AUTO_PLAN struct mount_plan plan = {0};
    for (size_t i = 0; i < COUNT_OF(STEPS); i++)
        mount_plan_add(&plan, STEPS[i].kind, STEPS[i].path, NULL);
    cr_assert(mount_plan_would_reveal(&plan, "/h/new"));
    cr_assert(!mount_plan_would_reveal(&plan, "/h/old"));
    cr_assert(!mount_plan_would_reveal(&plan, "/h/ne"));
}
