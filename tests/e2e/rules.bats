#!/usr/bin/env bats
# Allowlist files, `explain` and `check`.
load common

@test "overlapping rules in one file work together" {
    printf '%s\n' .good.test good.test good.test:7001 >"$ALLOWLIST"
    box -- curl -sSf https://good.test/ https://a.good.test/
    box_python <<<'assert reaches("connect", "good.test") and not reaches("connect", "a.good.test")'
    same "$(records '.event == "connect" and .rule' .rule)" "$ALLOWLIST:3"
}

@test "a file as Windows saves it means the same" {
    printf '\xef\xbb\xbf  GOOD.test. # ours\r\n\r\n\thttps://Bücher.test/\r\n!bad.test' >"$ALLOWLIST"
    sbx-net explain good.test
    sbx-net explain xn--bcher-kva.test
    run -1 sbx-net explain --allow '*' bad.test
    said "!bad.test  ($ALLOWLIST:4)"
}

@test "a bad line anywhere stops the run, naming file and line" {
    printf '%s\n' good.test 'https://bad.test/path' six.test >"$ALLOWLIST"
    run -125 box -- touch ran
    said "$ALLOWLIST:2: 'https://bad.test/path'"
    [[ ! -e ran ]]
    sed -i 2d "$ALLOWLIST"
    box -- touch ran
}

@test "--allowlist replaces the user's file, and must exist" {
    echo good.test >"$ALLOWLIST"
    run -125 box --allowlist ~/other -- true
    said "$HOME/other: No such file"
    echo bad.test >~/other
    box --allowlist ~/other -- curl -sf https://bad.test/
    run -56 box --allowlist ~/other -- curl -s https://good.test/
}

@test "with no file the default presets stand in, and an empty file allows nothing" {
    run -0 sbx-net explain pypi.org
    said '@pypi:'
    touch "$ALLOWLIST"
    run -1 sbx-net explain pypi.org
}

@test "explain gives the verdict and the rule with no look-up" {
    run -0 sbx-net explain --json --allow .good.test 'https://me@A.good.test/x?y'
    same "$output" \
        '{"host":"a.good.test","port":443,"verdict":"allow","reason":"rule","rule":"--allow:1","text":".good.test"}'
    run -1 sbx-net explain --allow good.test good.test:22
    said 'sbx-net allow good.test:22'
    run -2 sbx-net explain 0x7f.1
    same "$(looked_up)" ''
}

@test "explain shows that * never covers guarded addresses" {
    sbx-net explain --allow '*' 203.0.113.10
    for address in 169.254.169.254 fe80::1 64:ff9b::a9fe:a9fe 100.64.0.1 224.0.0.1 198.51.100.2; do
        run -1 sbx-net explain --allow '*' "$address"
        said guarded-address
    done
}

@test "check lists every bad line" {
    printf '%s\n' good.test 'good.test:0' @nothing localhost >list
    run -1 sbx-net check --json list
    same "$(jq -c '[.errors[].line]' <<<"$output")" '[2,3,4]'
    echo good.test >list
    run -0 sbx-net check list
    run -2 sbx-net check missing
}

@test "an endless file is refused at the size limit" {
    run -125 box --allowlist /dev/zero -- true
    said 'at most 32 MiB'
}
