#!/usr/bin/env bats
# tests/check-docs, which `make check` runs on the real pages, notices each kind of mistake.
# shellcheck disable=SC2016
load common

# Adds a line to a file of a sound tree, and expects this complaint.
rejects() { # FILE LINE COMPLAINT
    rm -rf tree
    write tree/README.md 'make deps check  # run all tests' '[a](docs/a.md#the---x-option) [b](https://example.org/b.md)'
    write tree/docs/a.md '# The `--x` option' '[code](../common/a.c), `[no](link.md)`' '```sh' '# Comment' '```'
    write tree/common/a.c '/* See docs/a.md. */'
    write tree/.ci/run 'make deps check'
    /mnt/tests/check-docs tree
    echo "$2" >>"tree/$1"
    run -1 /mnt/tests/check-docs tree
    said "$3"
}

@test "the check of the docs finds broken links and anchors, and pages that are gone or unlisted" {
    rejects docs/a.md '[b](b.md)' 'docs/a.md: b.md: there is no such file'
    rejects docs/a.md '[b](#comment)' '#comment: there is no such heading'
    rejects README.md '[b](docs/a.md#b)' 'docs/a.md#b: there is no such heading'
    rejects common/a.c 'puts("See docs/b.md");' 'common/a.c: docs/b.md: there is no such file'
    rejects docs/b.md '# B' 'no link leads to docs/b.md'
}
