#include "launcher/fs/protect_rules.h"

static bool protects(const struct protect_rule *rule)
{
    return rule->kind == PROTECT_PATH || rule->kind == PROTECT_SCRIPT;
}

static void add_plain(struct protect_rules *rules, struct protect_rule rule, const char *path)
{
    rule.pattern = (struct path_pattern){.base = memory_string(path)};
    MEMORY_APPEND(rules->items, rules->count, rule);
}

static bool is_unwritable(const struct mount_plan *plan, const char *path)
{
    return mount_plan_is_under(plan, MOUNT_READONLY, path) ||
           mount_plan_is_under(plan, MOUNT_MASK, path);
}

/* The command could point a link elsewhere, so the links on the way to a path are protected too. */
static void add_links(struct protect_rules *rules, struct protect_rule rule,
                      const struct path *path, const struct mount_plan *plan)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (!is_unwritable(plan, path->links.items[i]))
            add_plain(rules, rule, path->links.items[i]);
    }
}

static void add_pattern(struct protect_rules *rules, const struct pattern_rule *parsed,
                        const struct mount_plan *plan)
{
    const struct setting *line = parsed->line;
    struct protect_rule rule = {line->is_negation ? PROTECT_EXCEPT : PROTECT_PATH, line->layer,
                                .line = line};
    if (!line->is_negation)
        add_links(rules, rule, &parsed->base, plan);
    rule.pattern.base = memory_string(parsed->pattern.base);
    rule.pattern.folders_only = parsed->pattern.folders_only;
    memory_strings_add_all(&rule.pattern.names, &parsed->pattern.names);
    if (!line->is_negation)
        path_pattern_widen_to_folder(&rule.pattern);
    MEMORY_APPEND(rules->items, rules->count, rule);
}

/* As for `hide`, a pattern also counts as a plain path if there is one of that name. */
static bool add_line(struct protect_rules *rules, const struct grants *grants,
                     const struct setting *line, const struct mount_plan *plan, struct error *error)
{
    for (size_t i = 0; i < grants->rule_count; i++) {
        if (grants->rules[i].line == line)
            add_pattern(rules, &grants->rules[i], plan);
    }
    AUTO_FREE char *label = settings_label(line);
    AUTO_PATH struct path path = {0};
    if (!grants_resolve_path(grants, label, line->value, &path, error))
        return false;
    if (line->pattern && !path.exists)
        return true;
    const struct protect_rule rule = {PROTECT_PATH, line->layer, .line = line};
    add_links(rules, rule, &path, plan);
    if (!is_unwritable(plan, path.text))
        add_plain(rules, rule, path.text);
    return true;
}

/* A hook that is a link lies in the `hooks` folder of a git folder, whatever that one's name. */
static bool is_in_git_folder(const char *path)
{
    AUTO_FREE char *folder = memory_string(path);
    path_go_up(folder);
    AUTO_FREE char *head = path_join(folder, "../HEAD");
    if (strstr(path, "/.git/"))
        return true;
    if (strcmp(basename(folder), "hooks") == 0)
        return access(head, F_OK) == 0;
    return false;
}

bool protect_rules_take_script(const char *script)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", script, &path, NULL))
        return false;
    return !is_in_git_folder(path.text);
}

static void add_script(struct protect_rules *rules, const struct grants *grants, const char *script,
                       const struct mount_plan *plan)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", script, &path, NULL))
        return;
    memory_strings_add(&path.links, path.text);
    for (size_t i = 0; i < path.links.count; i++) {
        const char *step = path.links.items[i];
        if (!grants_writable_root(grants, step) || is_unwritable(plan, step))
            continue;
        if (!is_in_git_folder(step))
            add_plain(rules, (struct protect_rule){.kind = PROTECT_SCRIPT}, step);
    }
}

/* A container engine cannot mount on a symlink, so a link such as .git/hooks is reviewed instead.
 */
static void add_unpinned_links(struct protect_rules *rules, const struct mount_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const char *path = plan->entries[i].path;
        if (plan->entries[i].kind != MOUNT_PIN || is_unwritable(plan, path))
            continue;
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        if (S_ISLNK(status.st_mode))
            add_plain(rules, (struct protect_rule){.kind = PROTECT_SCRIPT}, path);
    }
}

/* A protected folder does not cover a git folder inside it, as no commit could match its files. */
static void add_writable(struct protect_rules *rules, const struct grants *grants)
{
    GRANTS_EACH(grant, &grants->writable) {
        const char *path = grant->path.text;
        const char *tree = grants_writable_root(grants, path)->text;
        if (!memory_strings_have(&rules->trees, tree))
            memory_strings_add(&rules->trees, tree);
        if (grant != grants->writable.items && grant->line && grants_override(grants, path, false))
            add_plain(rules, (struct protect_rule){PROTECT_LIFTED, .layer = grant->line->layer},
                      path);
    }
    const char *repository = grants->config->project.checkout.repository;
    if (repository)
        add_plain(rules, (struct protect_rule){PROTECT_LIFTED, .layer = LAYER_ADMIN}, repository);
}

/* Only the user can change these paths, so they need neither a copy nor a review. */
static void add_unwritable(struct protect_rules *rules, const struct grant_list *list,
                           const struct mount_plan *plan)
{
    GRANTS_EACH(grant, list) {
        const char *path = grant->path.text;
        if (!grant->path.exists || !is_unwritable(plan, path))
            continue;
        if (protect_rules_cover(rules, path, S_ISDIR(grant->path.status.st_mode)))
            add_plain(rules, (struct protect_rule){PROTECT_LIFTED, .layer = LAYER_ADMIN}, path);
    }
}

bool protect_rules_make(const struct grants *grants, const struct strings *scripts,
                        const struct mount_plan *plan, struct protect_rules *out,
                        struct error *error)
{
    SETTINGS_EACH(line, &grants->config->settings, KEY_PROTECT) {
        if (!add_line(out, grants, line, plan, error))
            return false;
    }
    for (size_t i = 0; i < scripts->count; i++)
        add_script(out, grants, scripts->items[i], plan);
    if (settings_use_container(&grants->config->settings))
        add_unpinned_links(out, plan);
    if (out->count == 0)
        return true;
    add_writable(out, grants);
    add_unwritable(out, &grants->readonly, plan);
    add_unwritable(out, &grants->hide, plan);
    return true;
}

/* A --write lifts the protection of its very path, unless a later layer asks for it. */
protect_cover protect_rules_step(const struct protect_rules *rules, protect_cover above,
                                 const char *path, bool is_folder)
{
    protect_cover here = 0;
    for (size_t i = 0; i < rules->count; i++) {
        const struct protect_rule *rule = &rules->items[i];
        if (!path_pattern_matches(&rule->pattern, path, is_folder))
            continue;
        const protect_cover layer = 1U << rule->layer;
        switch (rule->kind) {
        case PROTECT_PATH:
            here |= layer;
            break;
        case PROTECT_SCRIPT:
            here |= PROTECT_BY_GIT;
            break;
        case PROTECT_EXCEPT:
            here &= ~layer;
            above &= ~layer;
            break;
        case PROTECT_LIFTED: /* These rules come last. */
            here &= ~(PROTECT_BY_GIT | layer | (layer - 1));
            above = 0;
            break;
        }
    }
    return above | here;
}

protect_cover protect_rules_cover(const struct protect_rules *rules, const char *path,
                                  bool is_folder)
{
    protect_cover cover = 0;
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = memory_format("%.*s", (int)(slash - path), path);
        cover = protect_rules_step(rules, cover, folder, true);
    }
    return protect_rules_step(rules, cover, path, is_folder);
}

const struct protect_rule *protect_rules_find(const struct protect_rules *rules, const char *path,
                                              bool is_folder)
{
    const protect_cover cover = protect_rules_cover(rules, path, is_folder);
    AUTO_FREE char *above = memory_string(path);
    for (bool more = cover != 0; more; more = path_go_up(above), is_folder = true) {
        for (size_t i = 0; i < rules->count; i++) {
            const struct protect_rule *rule = &rules->items[i];
            const protect_cover own =
                rule->kind == PROTECT_SCRIPT ? PROTECT_BY_GIT : 1U << rule->layer;
            if (protects(rule) && (cover & own) &&
                path_pattern_matches(&rule->pattern, above, is_folder))
                return rule;
        }
    }
    return NULL;
}

static bool can_match_inside(const struct path_pattern *pattern, const char *folder)
{
    if (pattern->names.count == 0 || !path_within(folder, pattern->base))
        return false;
    return path_pattern_goes_deeper(pattern, path_pattern_follow(pattern, folder));
}

bool protect_rules_lead_into(const struct protect_rules *rules, const char *path, bool by_wildcard)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct path_pattern *pattern = &rules->items[i].pattern;
        if (!protects(&rules->items[i]))
            continue;
        if (path_within(pattern->base, path) &&
            (pattern->names.count > 0 || strcmp(pattern->base, path) != 0))
            return true;
        if (by_wildcard && can_match_inside(pattern, path))
            return true;
    }
    return false;
}

void protect_rules_free(struct protect_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        path_pattern_free(&rules->items[i].pattern);
    free(rules->items);
    memory_strings_free(&rules->trees);
    *rules = (struct protect_rules){0};
}
