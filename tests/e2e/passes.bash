# shellcheck shell=bash
# What tests/e2e/run and tests/e2e/parallel share. A job is one bats file in one pass.
#
# Every file has the pass `user`. A line such as `# passes: abi-2 root root-abi-2` in the file adds
# passes at an older Landlock ABI, as root, or both. The passes `exec` and `exec-abi-2` give the
# commands of `box` to `sbx-net exec`.

# Prints `PASS FILE` for each job of these files, or of all files. The current folder is tests/e2e.
list_jobs() {
    local files=("${@#tests/e2e/}") file pass further
    (($#)) || files=(*.bats)
    for file in "${files[@]}"; do
        further=
        [[ ${ONE_PASS-} || ! -e $file ]] || further=$(sed -n 's/^# passes: //p' "$file")
        for pass in user $further; do echo "$pass $file"; done
    done
}

# Prints the closing line for a file of TAP results, and succeeds if all is well.
summarise() {
    local passed failed
    failed=$(grep -cE '^not ok|^ok .* # skip' "$1")
    passed=$(($(grep -cE '^(not )?ok' "$1") - failed))
    echo "$passed passed, $failed failed"
    ((failed == 0 && passed > 0))
}
