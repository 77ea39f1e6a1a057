#include "launcher/clean/report.h"

#include "audit/record.h"
#include "launcher/util/print.h"

static const char *const ABOUT_KINDS[ITEM_KIND_COUNT] = {
    [ITEM_SNAPSHOTS] = "what diff and undo need",
    [ITEM_CACHES] = "what package managers and compilers can get again",
    [ITEM_LOGS] = "the audit logs",
    [ITEM_SAVED] = "files that a review replaced",
    [ITEM_GIT_COPIES] = "the sandbox's own git config and hooks",
    [ITEM_AGENTS] = "agents' logins, settings and history",
    [ITEM_OTHER] = "indexes and journals; always kept",
};

static const char *const OUTCOME_NAMES[] = {
    [OUTCOME_KEEP] = "keep",   [OUTCOME_FREE] = "free",     [OUTCOME_IN_USE] = "in-use",
    [OUTCOME_MOUNT] = "mount", [OUTCOME_FAILED] = "failed",
};

static void add_item(struct report_total *total, const struct item *item)
{
    total->items++;
    total->bytes += item->usage.bytes;
    total->freed += item->freed;
    total->is_partial |= item->usage.is_partial;
}

struct report_total report_total_of(const struct inventory *inventory, enum item_outcome outcome)
{
    struct report_total total = {0};
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->items[i].outcome == outcome)
            add_item(&total, &inventory->items[i]);
    }
    return total;
}

static struct report_total total_of_kind(const struct inventory *inventory, enum item_kind kind)
{
    struct report_total total = {0};
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->items[i].kind == kind)
            add_item(&total, &inventory->items[i]);
    }
    return total;
}

static char *format_size(uint64_t bytes, bool is_partial)
{
    char size[PRINT_CELL_SIZE];
    print_format_bytes(bytes, size);
    return memory_format("%s%s", is_partial && bytes > 0 ? "over " : "", size);
}

static char *describe_owner(const struct owner *owner)
{
    if (!owner)
        return memory_string("(project not known)");
    const char *name = owner->root ? owner->root : owner->name;
    switch (owner->state) {
    case OWNER_UNKNOWN:
        return memory_format("%s (path not known)", name);
    case OWNER_MOVED:
        return memory_format("%s (moved to %s)", name, owner->moved_to);
    case OWNER_UNREACHABLE:
        return memory_format("%s (unreachable: is its disk mounted?)", name);
    case OWNER_GONE:
        return memory_format("%s (gone)", name);
    default:
        return memory_string(name);
    }
}

static char *describe_item(const struct item *item)
{
    if (item->is_leftover)
        return memory_string("(left by an interrupted clean)");
    if (item->kind == ITEM_AGENTS)
        return memory_format("%s, with its login", basename(item->path));
    return describe_owner(item->owner);
}

static bool share_row(const struct item *a, const struct item *b)
{
    return a->kind == b->kind && a->kind != ITEM_AGENTS && a->owner == b->owner &&
           a->outcome == b->outcome && a->is_leftover == b->is_leftover;
}

typedef bool item_filter(const struct item *item);

/* Prints a row for each kind and project, and tells whether there was any. */
static bool print_rows(const struct inventory *inventory, const char *heading, item_filter *wants)
{
    AUTO_FREE bool *is_counted = memory_zeroed(inventory->count + 1);
    bool has_rows = false;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct item *item = &inventory->items[i];
        if (is_counted[i] || !wants(item))
            continue;
        struct report_total total = {0};
        add_item(&total, item);
        for (size_t later = i + 1; later < inventory->count; later++) {
            if (share_row(item, &inventory->items[later])) {
                add_item(&total, &inventory->items[later]);
                is_counted[later] = true;
            }
        }
        if (!has_rows)
            printf("\n%s:\n", heading);
        has_rows = true;
        AUTO_FREE char *size = format_size(
            item->outcome == OUTCOME_FREE ? total.freed : total.bytes, total.is_partial);
        AUTO_FREE char *whose = describe_item(item);
        print_line("  %-10s  %12s  %s", inventory_kind_name(item->kind), size, whose);
    }
    return has_rows;
}

static bool is_freed(const struct item *item)
{
    return item->outcome == OUTCOME_FREE;
}

static bool is_in_use(const struct item *item)
{
    return item->outcome == OUTCOME_IN_USE;
}

static bool has_mount(const struct item *item)
{
    return item->outcome == OUTCOME_MOUNT;
}

static bool is_kept_for_missing_project(const struct item *item)
{
    return item->outcome == OUTCOME_KEEP && !item->run && item->owner &&
           (item->owner->state == OWNER_MOVED || item->owner->state == OWNER_UNREACHABLE);
}

static bool frees_gone_project(const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++) {
        const struct item *item = &inventory->items[i];
        if (is_freed(item) && item->owner && item->owner->state == OWNER_GONE)
            return true;
    }
    return false;
}

void report_print_plan(const struct inventory *inventory, const char *state_folder)
{
    print_line("In %s:", state_folder);
    printf("  %-10s  %12s  %12s\n", "KIND", "SIZE", "TO FREE");
    for (enum item_kind kind = 0; kind < ITEM_KIND_COUNT; kind++) {
        const struct report_total total = total_of_kind(inventory, kind);
        AUTO_FREE char *size = format_size(total.bytes, total.is_partial);
        AUTO_FREE char *freed = format_size(total.freed, total.is_partial);
        printf("  %-10s  %12s  %12s  %s\n", inventory_kind_name(kind), size,
               total.freed ? freed : "-", ABOUT_KINDS[kind]);
    }
    print_rows(inventory, "To free", is_freed);
    if (frees_gone_project(inventory))
        puts("A project that was moved to another folder, and has had no run there, looks gone "
             "too.");
    print_rows(inventory, "Kept, because a run may be using it", is_in_use);
    print_rows(inventory, "Kept, because something is mounted in it", has_mount);
    if (print_rows(inventory, "Kept, because the project may still exist",
                   is_kept_for_missing_project))
        puts("To free these too: sbx-net clean --missing");
    putchar('\n');
}

void report_print_result(const struct inventory *inventory)
{
    const struct report_total total = report_total_of(inventory, OUTCOME_FREE);
    AUTO_FREE char *size = format_size(total.freed, total.is_partial);
    printf("Freed %s.\n", size);
}

static json_t *string_or_null(const char *text)
{
    return text ? record_string(text) : NULL;
}

static json_t *item_as_json(const struct item *item)
{
    const struct owner *owner = item->owner;
    return json_pack("{ss so so* so* ss* so* sI sb ss sI}", "kind", inventory_kind_name(item->kind),
                     "path", record_string(item->path), "run", string_or_null(item->run), "project",
                     string_or_null(owner ? owner->root : NULL), "project_state",
                     owner ? owners_state_name(owner->state) : NULL, "moved_to",
                     string_or_null(owner ? owner->moved_to : NULL), "bytes",
                     (json_int_t)item->usage.bytes, "partial", item->usage.is_partial, "outcome",
                     OUTCOME_NAMES[item->outcome], "freed", (json_int_t)item->freed);
}

void report_print_json(const struct inventory *inventory, bool is_dry_run)
{
    json_t *kinds = json_object();
    for (enum item_kind kind = 0; kind < ITEM_KIND_COUNT; kind++) {
        const struct report_total total = total_of_kind(inventory, kind);
        json_object_set_new(kinds, inventory_kind_name(kind),
                            json_pack("{sI sI}", "bytes", (json_int_t)total.bytes, "freed",
                                      (json_int_t)total.freed));
    }
    json_t *items = json_array();
    for (size_t i = 0; i < inventory->count; i++)
        json_array_append_new(items, item_as_json(&inventory->items[i]));
    print_json(json_pack("{sb sI so so}", "dry_run", is_dry_run, "freed",
                         (json_int_t)report_total_of(inventory, OUTCOME_FREE).freed, "kinds", kinds,
                         "items", items));
}
