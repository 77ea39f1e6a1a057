#!/usr/bin/env bats
# What a team shares: the versions of .sbx-net.ini, and the key `only`.
load common

branch() {
    git switch -qC "$1"
    write .sbx-net.ini '[network]' "${@:2}"
    git add -A && git -c user.name=a -c user.email=a@good.test commit -qm "$1"
}

@test "accepted versions of .sbx-net.ini are remembered, and a new one is shown as a diff" {
    git init -q
    branch one 'allow = good.test' '#1' '#2' '#3' '#4' '#5' 'deny = one.test'
    sbx-net trust --yes
    branch two 'allow = good.test' '#1' '#2' '#3' '#4' '#5' $'deny = two.test # \e[2J'
    run -125 box -- true
    run -0 sbx-net trust --yes
    said '- deny = one.test'
    said '+ deny = two.test # \x1b[2J'
    [[ $output != *good.test* ]]

    git switch -q one
    run -0 box -- true
    said 'a version that you have accepted before'
    same "$(box -- true 2>&1)" ''
    sbx-net list | grep -F '!one.test'
    git worktree add -q ~/tree two
    sbx-net list --workspace ~/tree | grep -F '!two.test'

    sbx-net trust --forget-others
    git -C ~/tree switch -q --detach
    git switch -q two
    run -125 box -- true
}

@test "a branch without .sbx-net.ini is accepted once, and never without asking" {
    write .sbx-net.ini '[network]' 'deny = one.test'
    sbx-net trust --yes
    mv .sbx-net.ini ~/away
    run -125 box -- true
    sbx-net trust --yes
    mv ~/away .sbx-net.ini
    box -- true
    mv .sbx-net.ini ~/away
    run -0 box -- true
    said 'is gone again'
    same "$(box -- true 2>&1)" ''
}

@test "a record with only a hash stays an accepted version" {
    write .sbx-net.ini '[network]' 'deny = one.test'
    cp .sbx-net.ini ~/first
    write ~/.config/sbx-net/trusted/"$(printf %s "$PWD/.sbx-net.ini" | sha256sum | cut -c-32)" "$(sha256sum "$PWD/.sbx-net.ini")"
    echo 'deny = two.test' >>.sbx-net.ini
    run -0 sbx-net trust --yes
    said '| deny = one.test'
    cp ~/first .sbx-net.ini
    box -- true
}

@test "only bounds the user's list, learning and approval, and no other name is looked up" {
    write "$ALLOWLIST" '*'
    box -- curl -sf https://six.test/
    truncate -s 0 /mnt/logs/dns
    write .sbx-net.ini '[network]' 'only = good.test'
    sbx-net trust --yes
    box -- curl -sf https://good.test/
    for more in --quiet --learn --approval-command=true --only=six.test; do
        fails box "$more" -- curl -sf https://six.test/
        same "$(records '.event == "connect"' .reason)" outside-only
    done
    fails box -- curl -sf --noproxy '*' https://six.test/
    same "$(looked_up)" good.test
    run -1 sbx-net explain six.test
    said "$PWD/.sbx-net.ini:2"
    sbx-net list | grep '^# only good.test'
}

@test "only allows nothing itself, and bounds ports and requests" {
    write "$ALLOWLIST"
    run -1 sbx-net explain --only good.test good.test
    sbx-net explain --only good.test --allow 'good.test:*' good.test:80
    run -1 sbx-net explain --only good.test --allow 'good.test:*' good.test:22
    run -2 sbx-net explain --only '!good.test' good.test
    bounded=(--allow good.test --only 'good.test methods=GET')
    box "${bounded[@]}" -- curl -sf https://good.test/
    run -0 box "${bounded[@]}" -- curl -s -d x https://good.test/
    said 'leaves it out'
    run -0 box --allow good.test -- curl -s -d x https://good.test/
    [[ $output != *'leaves it out'* ]]
    write "$CONFIG" '[network]' 'only = good.test'
    run -0 sbx-net allow six.test
    said 'stays refused'
}
