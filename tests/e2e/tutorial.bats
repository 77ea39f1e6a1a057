#!/usr/bin/env bats
# docs/tutorial.md works as it is written.
# shellcheck disable=SC2016
load common

@test "each command of the tutorial prints what the page shows" {
    run -0 /mnt/tests/tutorial/follow /mnt/docs/tutorial.md
    said "All $(grep -c '^\$ ' /mnt/docs/tutorial.md) commands"
    # Of the two requests to example.org and the upload, only the allowed request reached a server.
    same "$(cut -d' ' -f2-4 /mnt/logs/web)" 'example.org GET /'
}

@test "a page that shows other output fails" {
    page() { write page.md '```console' '$ echo one two; echo three' "$@" '```'; }
    page 'one ...' three
    /mnt/tests/tutorial/follow page.md
    page 'one ...' four
    run -1 /mnt/tests/tutorial/follow page.md
    page 'one ...'
    run -1 /mnt/tests/tutorial/follow page.md
    said 'The page shows this instead'
}
