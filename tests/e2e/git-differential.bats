#!/usr/bin/env bats
# passes: abi-2
# Random everyday git commands end the same inside and outside. git_twins.py has the scenarios.
load common

twins() {
    python3 "$BATS_TEST_DIRNAME/git_twins.py" "$1" "${MAX_ABI:-1}" 12
}

@test "at the top of a clone" {
    twins plain
}

@test "in a subfolder" {
    twins subfolder
}

@test "in a subfolder, with --whole-repo" {
    twins whole-repo
}

@test "with a read-only and a hidden file" {
    twins restricted
}

@test "with protected files" {
    twins protected
}

@test "in a linked worktree" {
    twins linked
}

@test "adding and removing worktrees" {
    twins worktrees
}

@test "with a submodule" {
    twins submodules
}

@test "with LFS" {
    twins lfs
}
