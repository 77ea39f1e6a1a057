#include "launcher/tools/git_login.h"

#include "allowlist/rule.h"
#include "common/text.h"
#include "launcher/config/profile.h"
#include "launcher/config/secret_spec.h"

#define HELPER TOOLS_FOLDER "/git-credential"

/*
 * git's config cannot name a host on every port, so this helper replaces all others, and passes on
 * to them what is not about a secret. They never get a placeholder to store.
 */
static const char HELPER_START[] =
    "action=$1 protocol= host= path= username= password= request=\n"
    "while IFS= read -r line && [ -n \"$line\" ]; do\n"
    "    request=\"$request$line\n\"\n"
    "    case $line in protocol=* | host=* | path=* | username=* | password=*)\n"
    "        eval \"${line%%=*}=\\${line#*=}\"\n"
    "    esac\n"
    "done\n"
    "case $request in *" SECRET_SPEC_PLACEHOLDER_START "*) [ \"$action\" = get ] || exit 0; esac\n"
    "port=443\n"
    "case $host in *\\]) ;; *:*) port=${host##*:} host=${host%:*}; esac\n"
    "case $host in *[A-Z]*) host=$(printf %s \"$host\" | tr A-Z a-z); esac\n"
    "host=${host#\\[} host=${host%[].]}\n"
    "answer() {\n"
    "    [ \"$action\" != get ] || printf 'username=%s\\npassword=%s\\n' \"$1\" \"$2\"\n"
    "    exit 0\n"
    "}\n"
    "covers() { # HOST-PATTERN LOWEST-PORT HIGHEST-PORT\n"
    "    case $protocol://$host in https://$1) ;; *) return 1; esac\n"
    "    [ \"$port\" -ge \"$2\" ] 2>/dev/null && [ \"$port\" -le \"$3\" ]\n"
    "}\n"
    "under() { case $path/ in \"$1\"/* | \"$1\".git/*) ;; *) return 1; esac; }\n";

static const char HELPER_END[] =
    "case $action in get) action=fill ;; store) action=approve ;; erase) action=reject; esac\n"
    "unset GIT_CONFIG_PARAMETERS\n"
    "printf %s \"$request\" | GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= git credential \"$action\" "
    "2>/dev/null\n"
    "exit 0\n";

/* One host of one secret. */
struct offer {
    struct rule rule;
    char *name;
    size_t position;
};

struct offers {
    struct offer *items;
    size_t count;
};

static void free_offers(struct offers *offers)
{
    for (size_t i = 0; i < offers->count; i++) {
        rule_free(&offers->items[i].rule);
        free(offers->items[i].name);
    }
    free(offers->items);
}

/* The secrets of built-in profiles are the keys of agents' APIs, which are no git hosts. */
static bool is_offered(const struct settings *settings, const struct setting *line)
{
    return !profile_is_built_in(line) && secret_spec_gives_placeholder(settings, line);
}

static void add_offers(const struct setting *line, struct offers *offers)
{
    AUTO_STRINGS struct strings hosts = {0};
    secret_spec_list_hosts(line->value, &hosts, NULL);
    for (size_t i = 0; i < hosts.count; i++) {
        struct offer offer = {.position = offers->count};
        if (!rule_parse(reader_of(hosts.items[i]), true, &offer.rule, NULL))
            continue;
        offer.name = secret_spec_name(line->value);
        MEMORY_APPEND(offers->items, offers->count, offer);
    }
}

/* One host comes before any domain, a longer domain before a shorter, and then named ports. */
static size_t specificity(const struct rule *rule)
{
    const bool is_one_host = rule->kind == RULE_NAME || rule->kind == RULE_RANGE;
    const bool has_all_ports = rule->ports[0].low == 1 && rule->ports[0].high == UINT16_MAX;
    return 2 * (is_one_host ? HOST_MAX_LENGTH + 1 : strlen(rule->name)) + !has_all_ports;
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    if (specificity(&a->rule) != specificity(&b->rule))
        return specificity(&a->rule) > specificity(&b->rule) ? -1 : 1;
    return a->position > b->position ? -1 : 1;
}

/* Most tokens go with any user name. These are the names that the other kinds require. */
static const char *user_for(const char *secret, const char *host)
{
    if (strcmp(secret, "CI_JOB_TOKEN") == 0)
        return "gitlab-ci-token";
    if (host_is_under(host, "bitbucket.org"))
        return "x-token-auth";
    if (strstr(host, "github") || strstr(secret, "GITHUB") || text_starts_with(secret, "GH_"))
        return "x-access-token";
    return "oauth2";
}

static void write_offer(const struct offer *offer, struct buffer *script)
{
    const struct rule *rule = &offer->rule;
    const struct host address =
        rule->name ? (struct host){0} : host_from_address(&rule->range.base);
    const char *host = rule->name ? rule->name : address.text;
    const struct port_range *ports = rule->ports;
    AUTO_FREE char *placeholder = secret_spec_placeholder(offer->name);
    AUTO_FREE char *answer =
        memory_format("answer \"${username:-%s}\" %s", user_for(offer->name, host), placeholder);
    for (size_t i = 0; i < rule->port_count; i++) {
        if (rule->kind != RULE_SUBDOMAINS)
            buffer_format(script, "covers '%s' %u %u && %s\n", host, ports[i].low, ports[i].high,
                          answer);
        if (rule->kind == RULE_SUBDOMAINS || rule->kind == RULE_DOMAIN)
            buffer_format(script, "covers '*.%s' %u %u && %s\n", host, ports[i].low, ports[i].high,
                          answer);
    }
}

static void write_secrets(const struct settings *settings, struct buffer *script)
{
    __attribute__((cleanup(free_offers))) struct offers offers = {0};
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        if (is_offered(settings, line))
            add_offers(line, &offers);
    }
    if (offers.count > 0)
        qsort(offers.items, offers.count, sizeof *offers.items, compare_offers);
    for (size_t i = 0; i < offers.count; i++)
        write_offer(&offers.items[i], script);
}

/* How a request is matched to a login, from the closest way to the loosest. */
enum match { MATCH_PATH_AND_USER, MATCH_PATH, MATCH_USER, MATCH_HOST, MATCH_COUNT };

static void write_login(const struct git_login *login, enum match match, struct buffer *script)
{
    AUTO_FREE char *path = memory_replaced(login->path, "'", "'\\''");
    AUTO_FREE char *user = memory_replaced(login->url_user, "'", "'\\''");
    const unsigned port = login->destination.port;
    buffer_format(script, "covers '%s' %u %u && ", login->destination.host.text, port, port);
    if (match == MATCH_PATH_AND_USER || match == MATCH_PATH)
        buffer_format(script, "under '%s' && ", path);
    if (match == MATCH_PATH_AND_USER || match == MATCH_USER)
        buffer_format(script, "[ \"$username\" = '%s' ] && ", user);
    buffer_format(script, "answer %s %s\n", login->user, login->password);
}

void git_login_offer(const struct tool_context *tools, const struct git_logins *logins)
{
    AUTO_BUFFER struct buffer script = {0};
    buffer_format(&script, "%s", HELPER_START);
    write_secrets(&tools->grants->config->settings, &script);
    for (enum match match = 0; match < MATCH_COUNT; match++) {
        for (size_t i = 0; i < logins->count; i++)
            write_login(&logins->items[i], match, &script);
    }
    if (script.length == strlen(HELPER_START))
        return;
    buffer_format(&script, "%s", HELPER_END);
    tools_put_file(tools, HELPER, buffer_bytes(&script));
    tools_add_git_config(tools, "credential.helper", "");
    tools_add_git_config(tools, "credential.helper", "!sh " HELPER);
    if (logins->count > 1)
        tools_add_git_config(tools, "credential.useHttpPath", "true");
}

bool git_login_has_secret(const struct settings *settings, const struct destination *destination)
{
    struct host_set *hosts = host_set_new();
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        if (is_offered(settings, line))
            secret_spec_parse(line->value, hosts, NULL);
    }
    const bool found = host_set_contains(hosts, destination);
    host_set_free(hosts);
    return found;
}

void git_login_free(struct git_logins *logins)
{
    for (size_t i = 0; i < logins->count; i++) {
        free(logins->items[i].path);
        free(logins->items[i].url_user);
        free(logins->items[i].user);
        free(logins->items[i].password);
    }
    free(logins->items);
    *logins = (struct git_logins){0};
}
