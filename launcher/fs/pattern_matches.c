#include "launcher/fs/pattern_matches.h"

#include "launcher/fs/readonly.h"
#include "launcher/fs/walk.h"

struct search {
    struct grants *grants;
    struct pattern_rule **rules; /* the rules to search for, in the order of walk.patterns */
    size_t mounts;
};

static bool is_hide(const struct setting *line)
{
    return line->id == KEY_HIDE;
}

/* A ! pattern applies only to its own key and layer, so it cannot undo another source's setting. */
static bool is_same_list(const struct setting *a, const struct setting *b)
{
    return a->key == b->key && a->layer == b->layer;
}

/* Tells whether a later ! pattern matches the path or, if `path` is NULL, whether one exists. */
static bool is_negated(const struct grants *grants, const struct pattern_rule *rule,
                       const char *path, bool is_folder)
{
    for (const struct pattern_rule *later = rule + 1; later < grants->rules + grants->rule_count;
         later++) {
        if (later->line->is_negation && is_same_list(later->line, rule->line) &&
            (!path || path_pattern_matches(&later->pattern, path, is_folder)))
            return true;
    }
    return false;
}

static bool check_negation(const struct grants *grants, const struct setting *line,
                           struct error *error)
{
    for (size_t i = 0; i < grants->rule_count; i++) {
        if (!grants->rules[i].line->is_negation && is_same_list(grants->rules[i].line, line))
            return true;
    }
    SETTINGS_EACH(earlier, &grants->config->settings, KEY_PROTECT) {
        if (earlier < line && !earlier->is_negation && is_same_list(earlier, line))
            return true; /* A protected folder needs no mount, so a part can be left out. */
    }
    if (access(line->value, F_OK) == 0) /* A real file name can begin with !. */
        return true;
    struct error cause;
    error_format(&cause,
                 "a ! needs an earlier pattern in the same file, or among the options.\n"
                 "To lift another setting, use --%s PATH.",
                 is_hide(line) ? "read" : "write");
    return grants_refuse_or_warn(line, &cause, error);
}

static bool add_rule(struct grants *grants, const struct setting *line, struct error *error)
{
    if (line->is_negation) {
        if (!check_negation(grants, line, error))
            return false;
    }
    struct path_pattern pattern;
    struct error cause;
    if (!path_pattern_parse(line->pattern, &pattern, &cause)) {
        path_pattern_free(&pattern);
        /* A malformed pattern can still be the path of a real file. */
        if (access(line->value, F_OK) == 0)
            return true;
        return settings_refuse(line, &cause, error);
    }
    MEMORY_APPEND(grants->rules, grants->rule_count,
                  (struct pattern_rule){.line = line, .pattern = pattern});
    struct pattern_rule *rule = &grants->rules[grants->rule_count - 1];
    AUTO_FREE char *label = settings_label(line);
    if (!grants_resolve_path(grants, label, rule->pattern.base, &rule->base, error))
        return false;
    free(rule->pattern.base);
    rule->pattern.base = memory_string(rule->base.text);
    return true;
}

bool pattern_matches_parse(struct grants *grants, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    for (size_t i = 0; i < settings->count; i++) {
        if (!settings->lines[i].pattern)
            continue;
        if (!add_rule(grants, &settings->lines[i], error))
            return false;
    }
    return true;
}

/*
 * Counts the match and its parents, except the parents that it shares with the previous match. The
 * walk is depth-first, so the shared parents have been counted already.
 */
static size_t count_new_mounts(const char *previous, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    size_t count = 1;
    while (path_go_up(above)) {
        if (path_within(previous, above))
            break;
        count++;
    }
    return count;
}

static struct grant_list *list_for_match(struct grants *grants, const struct setting *line,
                                         const struct walk_match *match)
{
    if (match->kind == WALK_LINK)
        return &grants->links;
    return is_hide(line) ? &grants->hide : &grants->readonly;
}

static bool add_grant(struct search *search, const struct setting *line,
                      const struct walk_match *match, struct error *error)
{
    struct grants *grants = search->grants;
    struct grant_list *list = list_for_match(grants, line, match);
    const struct grant *last = list->count ? &list->items[list->count - 1] : NULL;
    if (last && is_same_list(last->line, line) && strcmp(last->path.text, match->path) == 0)
        return true;
    search->mounts +=
        count_new_mounts(last ? last->path.text : grants_workspace(grants), match->path);
    if (search->mounts > PATTERN_MATCHES_MAX_MOUNTS)
        return error_set(error,
                         "the matches and the folders that lead to them are more than %d.\nName "
                         "the folders that hold them, or "
                         "leave some out, as with '!**/node_modules/**'.",
                         PATTERN_MATCHES_MAX_MOUNTS);
    struct grant grant = {.path.text = memory_string(match->path),
                          .line = line,
                          .origin =
                              match->kind == WALK_UNREADABLE ? GRANT_UNSEARCHED : GRANT_MATCHED};
    grant.path.exists = lstat(match->path, &grant.path.status) == 0;
    MEMORY_APPEND(list->items, list->count, grant);
    if (grant.origin == GRANT_UNSEARCHED && !grants_override(grants, match->path, is_hide(line)))
        error_report("%s cannot be searched for %s, so all of it is %s", match->path, line->written,
                     is_hide(line) ? "hidden" : "read-only");
    return true;
}

static enum walk_reply on_match(const struct walk_match *match, void *context, struct error *error)
{
    struct search *search = context;
    const struct grants *grants = search->grants;
    struct pattern_rule *rule = search->rules[match->pattern];
    rule->has_matched = true;
    if (match->kind != WALK_UNREADABLE &&
        is_negated(grants, rule, match->path, match->kind == WALK_FOLDER))
        return WALK_DESCEND;
    /* A folder that is read-only anyway can still contain a writable folder. */
    if (!is_hide(rule->line) && !grants_writable_root(grants, match->path))
        return WALK_DESCEND;
    if (!add_grant(search, rule->line, match, error))
        return WALK_FAIL;
    /* The pattern still applies inside a grant that lifts this match, or a part of it. */
    const bool is_lifted = grants_override(grants, match->path, is_hide(rule->line)) ||
                           grants_any_inside(grants, match->path);
    return is_lifted ? WALK_DESCEND : WALK_PRUNE;
}

bool pattern_matches_find(struct grants *grants, struct error *error)
{
    if (grants->rule_count == 0)
        return true;
    AUTO_FREE struct pattern_rule **rules = memory_zeroed(grants->rule_count * sizeof(void *));
    AUTO_FREE const struct path_pattern **patterns =
        memory_zeroed(grants->rule_count * sizeof(void *));
    struct search search = {.grants = grants, .rules = rules};
    struct walk walk = {patterns, 0, WALK_MAX_ENTRIES, on_match, &search};
    for (size_t i = 0; i < grants->rule_count; i++) {
        struct pattern_rule *rule = &grants->rules[i];
        AUTO_FREE char *label = settings_label(rule->line);
        if (!grants_check_links(grants, label, &rule->base, error))
            return false;
        if (rule->line->is_negation || rule->line->id == KEY_PROTECT)
            continue;
        /* One mount on a folder also covers the files that appear in it later. */
        if (!is_negated(grants, rule, NULL, false) &&
            (is_hide(rule->line) || grants_writable_root(grants, rule->base.text)))
            path_pattern_widen_to_folder(&rule->pattern);
        rules[walk.count] = rule;
        patterns[walk.count++] = &rule->pattern;
    }
    size_t failed_pattern;
    if (!walk_run(&walk, &failed_pattern, error))
        return settings_refuse(rules[failed_pattern]->line, error, error);
    return true;
}

static const struct pattern_rule *rule_of(const struct grants *grants, const struct setting *line)
{
    for (size_t i = 0; i < grants->rule_count; i++) {
        if (grants->rules[i].line == line && !line->is_negation)
            return &grants->rules[i];
    }
    return NULL;
}

bool pattern_matches_any(const struct grants *grants, const struct setting *line)
{
    const struct pattern_rule *rule = rule_of(grants, line);
    return rule && rule->has_matched;
}

bool pattern_matches_cover(const struct grants *grants, const struct setting *line,
                           const struct path *path, bool or_parent)
{
    const struct pattern_rule *rule = rule_of(grants, line);
    if (!rule)
        return false;
    AUTO_FREE char *above = memory_string(path->text);
    for (bool is_folder = path->exists && S_ISDIR(path->status.st_mode);; is_folder = true) {
        if (path_pattern_matches(&rule->pattern, above, is_folder) &&
            !is_negated(grants, rule, above, is_folder))
            return true;
        if (!or_parent)
            return false;
        if (!path_go_up(above))
            return false;
    }
}

static bool leads_to_unprotected(const struct grant *link, const struct mount_plan *plan)
{
    AUTO_PATH struct path target = {0};
    if (!path_resolve("/", link->path.text, &target, NULL))
        return false;
    if (!target.exists || !mount_plan_is_visible(plan, target.text))
        return false;
    return is_hide(link->line) || (mount_plan_base_of(plan, target.text)->kind == MOUNT_WRITE &&
                                   !mount_plan_is_under(plan, MOUNT_READONLY, target.text));
}

/*
 * The target of a matched symlink is never hidden or made read-only: an earlier run may have made
 * the symlink, and must not choose what is protected.
 */
void pattern_matches_plan_links(const struct grants *grants, struct mount_plan *plan)
{
    for (size_t i = 0; i < grants->rule_count; i++) {
        if (grants->rules[i].line->id != KEY_PROTECT)
            readonly_pin_links(grants, &grants->rules[i].base, plan);
    }
    const struct grant *first = NULL;
    size_t others = 0;
    GRANTS_EACH(link, &grants->links) {
        if (grants_override(grants, link->path.text, is_hide(link->line)) ||
            !mount_plan_is_visible(plan, link->path.text))
            continue;
        if (!is_hide(link->line))
            mount_plan_add_overmount(plan, MOUNT_PIN, link->path.text);
        if (!leads_to_unprotected(link, plan))
            continue;
        if (first)
            others++;
        else
            first = link;
    }
    if (!first)
        return;
    AUTO_FREE char *more =
        others ? memory_format(" The same goes for %zu more.", others) : memory_string("");
    error_report(
        "WARNING: %s matches the symlink %s, and patterns follow no symlink, so its target is "
        "NOT %s.%s\nTo change that, name the target with --%s.",
        first->line->written, first->path.text, is_hide(first->line) ? "hidden" : "read-only", more,
        first->line->key->name);
}
