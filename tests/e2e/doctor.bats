#!/usr/bin/env bats
# `doctor`, and the same advice from a run that fails.
load common

outcomes() { jq -r '[.checks[] | select(.outcome != "ok" and .name != "landlock") | .name + ":" + .outcome] | join(" ")' <<<"$output"; }

@test "doctor passes where a run works, also from the home folder, and leaves no log" {
    run -0 sbx-net doctor --json
    same "$(outcomes)" ''
    run -0 env -C ~ sbx-net doctor
    said "in a project's folder"
    same "$(ls "$LOGS")" ''
}

@test "what is weaker is named, and is no failure" {
    run -0 without nftables sbx-net doctor --max-landlock-abi 2
    said 'weaker  network'
    said 'modprobe'
    said 'weaker  landlock    ABI 2'
}

@test "each missing feature fails doctor, with the words of a failed run" {
    cover='mount --bind /dev/null /proc/keys && exec "$@"'
    forbid='echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'
    fails() { # CHECK FIX WRAPPER...
        run -1 "${@:3}" sbx-net doctor --json
        detail=$(jq -r ".checks[] | select(.name == \"$1\" and .outcome == \"failed\") | .detail" <<<"$output")
        run -125 "${@:3}" sbx-net run -- true
        said "$2"
        same "$(sed -E 's/^(sbx-net: |  )//' <<<"$output")" "$detail"
    }
    fails namespaces seccomp=unconfined without userns
    fails mounts seccomp=unconfined without mounts
    fails landlock 'Linux 5.13' without landlock
    fails mounts systempaths=unconfined unshare -Urm sh -c "$cover" -
    fails namespaces user.max_user_namespaces= unshare -Ur sh -c "$forbid" -
}

@test "a mistake in the settings or the allowlist fails doctor too" {
    write "$ALLOWLIST" 'not a rule'
    run -1 sbx-net doctor
    said 'allowlist:1'
    write "$CONFIG" '[run]' 'qiet = yes'
    run -1 sbx-net doctor --json
    same "$(outcomes)" 'settings:failed run:untried'
}
