#include "launcher/fs/mount_plan.h"
#include "tests/unit/support.h"

#define AUTO_PLAN __attribute__((cleanup(plan_free)))

struct step {
    enum node_kind kind;
    const char *path;
};

/* In the order in which init must build them: parents first, and a ground before its guards. */
static const struct step TREE[] = {
    {NODE_READ, "/"},
    {NODE_WRITE, "/w"},
    {NODE_PIN, "/w"},
    {NODE_TEMP, "/w-2"},
    {NODE_PIN, "/w/git"},
    {NODE_LOCK, "/w/git"},
    {NODE_WRITE, "/w/git/open"},
    {NODE_MASK, "/w/key"},
};

TEST(plan, is_the_same_whatever_the_order_of_adding)
{
    for (int round = 0; round < 200; round++) {
        AUTO_PLAN struct plan plan = {0};
        for (unsigned count = random_below(20); count > 0; count--) {
            const struct step step = PICK(TREE);
            plan_add(&plan, step.kind, step.path, NULL);
        }
        for (EACH(step, TREE))
            plan_add(&plan, step->kind, step->path, NULL);
        cr_assert(plan.count == COUNT_OF(TREE), "round %d", round);
        for (size_t i = 0; i < plan.count; i++)
            cr_assert(plan.nodes[i].kind == TREE[i].kind &&
                          strcmp(plan.nodes[i].path, TREE[i].path) == 0,
                      "round %d has %s in place of %s", round, plan.nodes[i].path, TREE[i].path);
    }
}

TEST(plan, of_two_grounds_the_later_kind_stands)
{
    static const enum node_kind CASES[][3] = {{NODE_READ, NODE_WRITE, NODE_WRITE},
                                              {NODE_WRITE, NODE_READ, NODE_WRITE},
                                              {NODE_LINK, NODE_FILE, NODE_FILE},
                                              {NODE_ABSENT, NODE_MIRROR, NODE_ABSENT}};
    for (EACH(row, CASES)) {
        AUTO_PLAN struct plan plan = {0};
        plan_add(&plan, (*row)[0], "/a", "first");
        plan_add(&plan, (*row)[1], "/a", "second");
        cr_assert(plan.count == 1 && plan.nodes[0].kind == (*row)[2], "case %td", row - CASES);
        expect_text(plan.nodes[0].text, (*row)[2] == (*row)[0] ? "first" : "second", "the text");
    }
}

TEST(plan, a_guard_reaches_down_to_the_next_ground)
{
    static const struct {
        const char *path, *ground;
        bool locked;
    } CASES[] = {
        {"/", "/", false},          {"/wx", "/", false},
        {"/w", "/w", false},        {"/w-2/x", "/w-2", false},
        {"/w/git", "/w", true},     {"/w/git/hooks/x", "/w", true},
        {"/w/github", "/w", false}, {"/w/git/open/x", "/w/git/open", false},
        {"/w/key", "/w", false},
    };
    AUTO_PLAN struct plan plan = {0};
    for (EACH(step, TREE))
        plan_add(&plan, step->kind, step->path, NULL);
    for (EACH(row, CASES)) {
        expect_text(plan_ground_of(&plan, row->path)->path, row->ground, row->path);
        cr_expect(!plan_ground_at(&plan, row->path) == (strcmp(row->path, row->ground) != 0), "%s",
                  row->path);
        cr_expect(plan_is_under(&plan, NODE_LOCK, row->path) == row->locked, "%s", row->path);
    }
}

TEST(plan, a_source_brings_its_identity_and_its_links)
{
    AUTO_PLAN struct plan plan = {0};
    AUTO_PATH struct path source = {.text = memory_string("/real"),
                                    .status = {.st_dev = 3, .st_ino = 4}};
    memory_strings_add(&source.links, "/link");
    memory_strings_add(&source.targets, "real");
    plan_add_source(&plan, NODE_WRITE, &source);
    const struct node *real = plan_ground_at(&plan, "/real"),
                      *link = plan_ground_at(&plan, "/link");
    cr_expect(real && real->kind == NODE_WRITE && real->device == 3 && real->inode == 4);
    cr_expect(link && link->kind == NODE_LINK && strcmp(link->text, "real") == 0);
}
