#!/usr/bin/env bats
# ssh and signing through the user's agents, with no private key in reach.
export ACCOUNT_HOME=1
load common

with_agent() {
    mkdir -m 700 ~/.ssh
    ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
    cp ~/.ssh/id_ed25519.pub /mnt/servers/authorized_keys
    echo "good.test $(cat /mnt/etc/host_key.pub)" >~/.ssh/known_hosts
    write ~/.ssh/config 'Include conf.d/* id_ed25519x' 'ControlMaster auto' 'ControlPath ~/.ssh/%C'
    write ~/.ssh/conf.d/work 'IdentityFile ~/.ssh/id_ed25519' 'IdentitiesOnly yes' 'BatchMode yes'
    SSH_AUTH_SOCK=$(mktemp -d)/agent
    export SSH_AUTH_SOCK
    serve ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null
    eventually ssh-add -q ~/.ssh/id_ed25519
    write ~/.gitconfig '[user]' name=tester email=tester@good.test
}

@test "clone and push over ssh need the agent and a rule for port 22" {
    with_agent
    git clone -q --bare --no-hardlinks /mnt/www/repo.git ~/origin.git
    run -128 box --allow good.test:22 -- git clone -q forge:origin.git
    run -128 box --ssh-agent --allow good.test -- git clone -q forge:origin.git
    for abi in 2 99; do
        run -0 box --ssh-agent --allow good.test:22 --max-landlock-abi $abi -- sh -ec \
            "git clone -q forge:origin.git $abi; cd $abi; git commit -q --allow-empty -m $abi; git push -q"
        same "$output" ''
    done
    same "$(git -C ~/origin.git log --format=%s | xargs)" '99 2 First'
}

@test "--ssh-agent shows the public files and no private key" {
    with_agent
    cp ~/.ssh/id_ed25519 ~/.ssh/mistake.pub
    same "$(box --ssh-agent -- sh -c 'cd ~/.ssh; find -type f | sort' | xargs)" \
        './conf.d/work ./config ./id_ed25519.pub ./known_hosts'
    run -2 box -- ls ~/.ssh
    SSH_AUTH_SOCK='' run -125 box --ssh-agent -- true
}

@test "a commit is signed through the ssh agent" {
    with_agent
    git init -q
    echo "tester@good.test $(cat ~/.ssh/id_ed25519.pub)" >~/.ssh/allowed_signers
    write .git/signing '[gpg]' format=ssh '[gpg "ssh"]' 'allowedSignersFile=~/.ssh/allowed_signers' \
        '[user]' 'signingKey=~/.ssh/id_ed25519.pub'
    git config include.path signing
    run -128 box -- git commit -S --allow-empty -m x
    box --ssh-agent -- sh -c 'git commit -S --allow-empty -m x && git verify-commit HEAD'
    git verify-commit HEAD
}

@test "a commit is signed through the gpg agent, which gives up no key" {
    write ~/.gitconfig '[user]' name=tester email=tester@good.test
    gpg -q --batch --passphrase '' --quick-generate-key 'tester <tester@good.test>' ed25519 3>&-
    git init -q
    run -128 box -- git commit -S --allow-empty -m x
    box --gpg-agent -- sh -c 'git commit -S --allow-empty -m x && git verify-commit HEAD'
    git verify-commit HEAD
    export_keys='gpg --batch --export-secret-keys 2>/dev/null | wc -c; cat ~/.gnupg/private-keys-v1.d/* 2>/dev/null | wc -c'
    same "$(box --gpg-agent -- sh -c "$export_keys" | xargs)" '0 0'
    run -1 grep -x 0 <(sh -c "$export_keys")
    gpgconf --kill gpg-agent
}
