#!/usr/bin/env bats
# What differs on a kernel that is really older.
load ../e2e/common

@test "the log and doctor tell what this kernel lacks" {
    box -- true
    logged '.protections | .landlock_abi < 9 and .host_sockets == "known-at-start" and .capture'
    run -0 sbx-net doctor
    said 'weaker  landlock'
}
