#include "allowlist/requests/suggest.h"
#include "tests/unit/support.h"

static const char FETCH[] = "application/x-git-upload-pack-request";
static const char JSON[] = "application/json";

TEST(operation, only_known_requests_count_as_reading)
{
    static const struct {
        const char *method, *path, *query, *type;
        bool has_body;
        enum operation_kind kind;
    } ROWS[] = {
        {"GET", "/a", "b=c", "", false, OPERATION_READ},
        {"GET", "/a", "", "", true, OPERATION_OTHER},
        {"get", "/a", "", "", false, OPERATION_OTHER},
        {"GET", "/api/GraphQL/", "query=mutation", "", false, OPERATION_OTHER},
        {"POST", "/a.git/git-upload-pack", "", FETCH, true, OPERATION_READ},
        {"POST", "/files/git-upload-pack", "", JSON, true, OPERATION_OTHER},
        {"POST", "/files/git-upload-pack", "content=x", FETCH, true, OPERATION_OTHER},
        {"POST", "/gists%3f/git-upload-pack", "", FETCH, true, OPERATION_OTHER},
        {"POST", "/gists;/git-upload-pack", "", FETCH, true, OPERATION_OTHER},
        {"POST", "/a/../git-upload-pack", "", FETCH, true, OPERATION_OTHER},
        {"POST", "/graphql", "", "application/json; charset=UTF-8", true, OPERATION_GRAPHQL},
        {"POST", "/graphql", "", "application/json; charset=utf-16", true, OPERATION_OTHER},
        {"POST", "/-/npm/v1/security/advisories/bulk", "", JSON, true, OPERATION_READ},
        {"PUT", "/a/b.git/info/lfs/objects/00/1", "", "", true, OPERATION_LFS_UPLOAD},
        {"PUT", "/left-pad", "", JSON, true, OPERATION_OTHER},
    };
    for (EACH(row, ROWS)) {
        const struct operation_head head = {reader_of(row->method), reader_of(row->path),
                                            reader_of(row->query), reader_of(row->type),
                                            row->has_body};
        cr_expect_eq(operation_classify(&head), row->kind, "%s %s", row->method, row->path);
    }
}

/* Returns "rule" or else the suggested rule. `parts` has refs, each after a : for a deletion, or
 * mutations. */
static const char *decide(const char *rules, enum operation_kind kind, const char *path,
                          const char *parts)
{
    static char suggestion[RULE_TEXT_SIZE];
    struct operation_content content = {0};
    for (struct reader rest = reader_of(parts); rest.length > 0;) {
        struct reader part = reader_item(&rest, ' ');
        const bool is_deletion = reader_skip(&part, ":");
        AUTO_FREE char *name = memory_format("%.*s", (int)part.length, part.data);
        if (kind == OPERATION_PUSH)
            MEMORY_APPEND(content.refs, content.ref_count,
                          (struct ref_update){memory_string(name), is_deletion});
        else
            memory_strings_add(strchr(name, '/') ? &content.repositories : &content.mutations,
                               name);
    }
    AUTO_POLICY struct policy *policy = policy_of(rules);
    const struct destination destination = destination_of("a.test:443");
    const struct match_request request = {reader_of("POST"), reader_of(path), false, kind,
                                          &content};
    const struct decision decision =
        match_decide(&(struct match_target){policy, &destination, NULL}, &request);
    const bool has_suggestion = suggest_rule(&destination, &request, suggestion);
    operation_free_content(&content);
    if (decision.reason == REASON_RULE)
        return "rule";
    return has_suggestion ? suggestion : "refused";
}

TEST(operation, a_push_needs_a_pattern_for_each_ref)
{
    static const char *const ROWS[][4] = {
        {"acme/app:agent/*", "/acme/app.git", "refs/heads/agent/a/b", "rule"},
        {"acme/app.git:agent/*", "/acme/app", "refs/heads/agent/a", "rule"},
        {"acme/app:agent/*", "/other/app", "", "rule"},
        {"acme/app:agent/*", "/acme/app", "refs/heads/agent/a refs/heads/main",
         "a.test push=acme/app:agent/a,main"},
        {"acme/app:agent/*", "/acme/app2", "refs/heads/agent/a", "a.test push=acme/app2:agent/a"},
        {"acme/app:*", "/acme/app", "refs/tags/v1", "a.test push=acme/app:refs/tags/v1"},
        {"acme/app:refs/tags/v*", "/acme/app", "refs/tags/v1", "rule"},
        {"acme/app:*", "/acme/app", ":refs/heads/a", "a.test push=acme/app:delete:a"},
        {"acme/app:delete:a", "/acme/app", ":refs/heads/a", "rule"},
        {"acme/app:delete:a", "/acme/app", "refs/heads/a", "a.test push=acme/app:a"},
        {"acme/app:*,!main", "/acme/app", "refs/heads/Main", "a.test push=acme/app:Main"},
        {"acme/app:*,!main", "/acme/app", "refs/heads/main2", "rule"},
        {"acme/app:a\na.test push=acme/app:b", "/acme/app", "refs/heads/a refs/heads/b", "rule"},
        {"acme/app:a/*", "/acme/app", "refs/heads/a/../'main", "refused"},
        {"acme/*:a", "/acme/app%2f", "refs/heads/a", "refused"},
    };
    for (EACH(row, ROWS)) {
        AUTO_FREE char *rules = memory_format("a.test push=%s", (*row)[0]);
        AUTO_FREE char *path = memory_format("%s/git-receive-pack", (*row)[1]);
        expect_text(decide(rules, OPERATION_PUSH, path, (*row)[2]), (*row)[3], rules);
    }
}

TEST(operation, a_mutation_needs_its_name_and_its_repository)
{
    static const char *const ROWS[][3] = {
        {"a.test read-only", "", "rule"},
        {"a.test read-only", "addComment", "a.test mutations=addComment"},
        {"a.test mutations=addComment", "addComment", "rule"},
        {"a.test mutations=addComment", "addComment addStar",
         "a.test mutations=addComment,addStar"},
        {"a.test mutations=addComment repos=acme/app", "addComment Acme/App", "rule"},
        {"a.test mutations=addComment repos=acme/app", "addComment", "a.test mutations=addComment"},
        {"a.test mutations=addComment repos=acme/app", "addComment acme/app evil/app",
         "a.test mutations=addComment repos=acme/app,evil/app"},
    };
    for (EACH(row, ROWS))
        expect_text(decide((*row)[0], OPERATION_GRAPHQL, "/graphql", (*row)[1]), (*row)[2],
                    (*row)[0]);
}

TEST(operation, a_read_only_preset_yields_to_a_rule_for_the_whole_host)
{
    const struct destination destination = destination_of("pypi.org:443");
    const struct match_request upload = {.method = BYTES("POST"), .path = BYTES("/")};
    static const char *const ROWS[][2] = {
        {"@pypi", "rule"},
        {"@pypi read-only", "restricted"},
        {"@pypi read-only\n*", "restricted"},
        {"@pypi read-only\npypi.org", "rule"},
        {"pypi.org read-only\npypi.org", "restricted"},
    };
    for (EACH(row, ROWS)) {
        AUTO_POLICY struct policy *policy = policy_of((*row)[0]);
        const struct decision decision =
            match_decide(&(struct match_target){policy, &destination, NULL}, &upload);
        expect_text(decision_reason_name(decision.reason), (*row)[1], (*row)[0]);
    }
}

TEST(operation, options_have_one_spelling_or_a_clear_error)
{
    static const char *const ROWS[][2] = {
        {"a.test Read-Only PUSH=acme/app:a/*", "a.test push=acme/app:a/*"},
        {"a.test repos=a/b mutations=x,y", "a.test read-only mutations=x,y repos=a/b"},
        {"a.test push=acme/app", "push=acme/app:agent/*"},
        {"a.test push=../app:a", "without spaces"},
        {"a.test mutations=a, b", "without spaces"},
        {"a.test repos=a/b", "missing"},
        {"!a.test read-only", "deny rule"},
        {"a.test raw read-only", "cannot be inspected"},
    };
    for (EACH(row, ROWS)) {
        AUTO_RULE struct rule rule;
        struct error text;
        if (rule_parse(reader_of((*row)[0]), false, &rule, &text))
            rule_format(&rule, text.text);
        cr_expect(strstr(text.text, (*row)[1]), "%s: %s", (*row)[0], text.text);
    }
}
