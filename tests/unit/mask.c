#include "launcher/trace/mask.h"

#include <criterion/criterion.h>

static void expect_masked(const char *previous, const char *word, const char *expected)
{
    AUTO_STRINGS struct strings environment = {0};
    memory_strings_add(&environment, "NPM_TOKEN=value-of-token");
    memory_strings_add(&environment, "SHORT_TOKEN=1");
    memory_strings_add(&environment, "HOME=/home/someone");
    AUTO_STRINGS struct strings values = {0};
    mask_add_variables(&values, &environment);
    AUTO_STRINGS struct strings words = {0};
    memory_strings_add(&words, previous);
    memory_strings_add(&words, word);
    AUTO_STRINGS struct strings masked = mask_command(&values, &words);
    cr_expect_str_eq(masked.items[1], expected, "%s became %s", word, masked.items[1]);
}

Test(mask, hides_secrets_within_a_word)
{
    static const char *const CASES[][2] = {
        {"xvalue-of-tokenx", "x***x"},
        {"https://me:pw@example.org/a", "https://example.org/a"},
        {"https://example.org/?access_token=abc&page=2",
         "https://example.org/?access_token=***&page=2"},
        {"--password=two words", "--password=***"},
        {"Authorization: Basic abc", "Authorization: ***"},
        {"curl -H 'X-Api-Key: abc' -u me:pw url", "curl -H 'X-Api-Key: ***' -u *** url"},
        {"PGPASSWORD='a b' psql --token abc; ls", "PGPASSWORD='***' psql --token ***; ls"},
        {"{\"password\": \"abc\", \"n\": 1}", "{\"password\": \"***\", \"n\": 1}"},
        {"echo ghp_0123456789abcdefghijklmnopqrstuvwxyz", "echo ghp_***"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_masked("program", CASES[i][0], CASES[i][1]);
}

Test(mask, hides_the_word_after_a_secret_option)
{
    expect_masked("--api-key", "abc", "***");
    expect_masked("-u", "me:pw", "***");
    expect_masked("aws_secret_access_key", "abc", "***");
    expect_masked("-u", "origin", "origin");
    expect_masked("--max-tokens", "100", "100");
    expect_masked("token", "file.c", "file.c");
}

Test(mask, keeps_ordinary_words)
{
    static const char *const WORDS[] = {
        "",       "1",       "/home/someone",     "token=",
        "token:", "token='", "--password-file=a", "git push -u origin",
    };
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        expect_masked("program", WORDS[i], WORDS[i]);
}
