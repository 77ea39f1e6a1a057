#!/usr/bin/env bats
# Logging in to git hosts over HTTPS, and the author's name.
# passes: abi-2
# shellcheck disable=SC2016
load common
load secure

# Makes the project a repository with one commit, whose origin is a new one on the test server.
project() {
    git config --global user.name Tester
    git config --global user.email tester@good.test
    NAME=private-${HOME##*/}.git
    git init -q --bare -b main "/mnt/servers/git/$NAME"
    git init -q -b main
    git commit -q --allow-empty -m First
    git remote add origin "$GOOD/$NAME"
}

pushed() {
    same "$(git -C "/mnt/servers/git/$NAME" rev-parse main)" "$(git rev-parse HEAD)"
}

# Keeps these URLs' logins in git's `store` helper.
store() {
    git config --global credential.helper store
    write ~/.git-credentials "$@"
}

# Installs a helper that records each request in ~/asked, and then runs this line.
helper() {
    write ~/bin/helper '#!/bin/sh' '{ echo "$1"; cat; } | xargs >>~/asked' "$1"
    chmod +x ~/bin/helper
    git config --global credential.helper '!~/bin/helper'
}

logins_seen() {
    jq -r '.authorization // empty | ltrimstr("Basic ") | @base64d' /mnt/logs/sink | uniq | xargs
}

# Prints the login that git gets inside for each URL, with the variable's name for a placeholder.
offered() {
    local url
    for url; do
        inside "login=\$(echo url=$url | GIT_TERMINAL_PROMPT=0 git credential fill 2>/dev/null) || { echo none; exit; }
            echo \"\$login\" | sed -n 's/^username=//p' | tr '\n' :; env | grep \"=\${login##*password=}\$\" | cut -d= -f1"
    done | xargs
}

@test "with a secret, a plain push and clone work, also with LFS" {
    project
    git lfs install >/dev/null
    git lfs track '*.bin'
    echo large >file.bin
    git add -A
    git commit -qm Large
    run -128 box --allow good.test:9443 -- git push -q origin main
    KEY=real-value run -0 box --allow good.test:9443 --secret KEY@good.test -- \
        sh -c 'git push -q origin main && git clone -q "$0" /tmp/clone && cat /tmp/clone/file.bin' "$GOOD/$NAME"
    said large
    pushed
    same "$(logins_seen)" oauth2:real-value
}

@test "git is offered the most specific secret, only over HTTPS and on its ports" {
    export WIDE=1 OLD=2 NEW=3 PORT=4 SUB=5 GH_TOKEN=6 CI_JOB_TOKEN=7 IP=8
    start_box --secret PORT@good.test:8443 --secret OLD@good.test --secret NEW@good.test --secret 'SUB@*.sub.good.test' \
        --secret WIDE@.good.test,https://bad.test/api --secret GH_TOKEN@hub.test --secret CI_JOB_TOKEN@lab.test \
        --secret 'IP@203.0.113.10,[2001:db8:1::10]:9443'
    same "$(offered https://good.test{,:9443,:8443} https://me@GOOD.test https://{a.b,sub,a.sub}.good.test)" \
        'oauth2:NEW oauth2:NEW oauth2:PORT me:NEW oauth2:WIDE oauth2:WIDE oauth2:SUB'
    same "$(offered https://{hub,lab,bad}.test https://203.0.113.10:1 'https://[2001:db8:1::10]:9443')" \
        'x-access-token:GH_TOKEN gitlab-ci-token:CI_JOB_TOKEN oauth2:WIDE oauth2:IP oauth2:IP'
    same "$(offered http://good.test https://{bad.test:9443,notgood.test,good.test.bad.test} 'https://[2001:db8:1::10]')" \
        'none none none none none'
}

@test "the user's helpers serve other hosts inside, quietly, and never store a placeholder" {
    project
    write logins https://me:mine@good.test:9443 https://me:theirs@bad.test
    git config --global credential.helper "store --file $PWD/logins"
    git config --global --add credential.helper store
    git config --global --add credential.helper not-installed
    before=$(sort logins)
    KEY=real-value start_box --allow good.test:9443 --secret KEY@good.test
    same "$(inside 'git push -q origin main')" ''
    pushed
    same "$(inside "git push -q https://me:\$KEY@good.test:9443/$NAME main")" ''
    inside 'echo "url=https://me:$KEY@bad.test" | git credential approve'
    same "$(sort logins)" "$before"
    same "$(inside 'echo url=https://bad.test | git credential fill | tail -1')" password=theirs
    inside 'echo url=https://new:login@other.test | git credential approve'
    grep -q new:login logins
}

@test "--git-credentials pushes with the user's login, which the command cannot find" {
    project
    store https://the-account:real-value@good.test:9443
    run -128 box --allow good.test:9443 -- git push -q origin main
    LEAK=real-value start_box --allow good.test:9443 --git-credentials --env LEAK
    same "$(inside 'git push -q origin main')" ''
    pushed
    same "$(logins_seen)" the-account:real-value
    inside "echo url=$GOOD | git credential fill" | grep -q '^password=sbx-net-placeholder-'
    run -1 inside 'grep -rasl -D skip -e "real-valu[e]" -e "the-accoun[t]" /proc/[0-9]*/{environ,cmdline} /run /tmp ~/.git* . | grep .'
    stop_box
    same "$(cat ~/notices)" ''
    run -1 grep -r real-value ~/.local
    same "$(cat ~/.git-credentials)" https://the-account:real-value@good.test:9443
}

@test "a login goes only to its own host and port" {
    project
    store https://me:real-value@good.test:9443
    start_box --allow good.test:9443 --allow bad.test:9443 --git-credentials
    placeholder=$(inside "echo url=$GOOD | git credential fill | sed -n 's/^password=//p'")
    inside "curl -s -u x:$placeholder $GOOD https://bad.test:9443"
    same "$(logins_seen)" "x:real-value x:$placeholder"
    same "$(offered https://good.test https://bad.test:9443)" 'none none'
}

@test "the helper is asked about push URLs, rewritten URLs and initialised submodules" {
    project
    helper 'echo username=me; echo password=real-value'
    git config --global url.https://good.test:9443/.insteadOf short:
    git config --global url.https://push.test/.pushInsteadOf git@fetch.test:
    git remote set-url origin "short:$NAME"
    git remote add two git@fetch.test:two
    git remote add three git@fetch.test:three
    git remote set-url --push three https://you@three.test/three
    git remote add plain http://plain.test/plain
    git config submodule.lib.url https://lib.test/lib
    git config -f .gitmodules submodule.new.url https://new.test/new
    box --allow good.test:9443 --git-credentials --read-scope restricted -- git push -q origin main
    pushed
    same "$(cat ~/asked)" "$(printf 'get protocol=https host=%s\n' good.test:9443 push.test 'three.test username=you' lib.test)"
}

@test "with useHttpPath or two users, each remote gets its own login" {
    project
    git config --global credential.useHttpPath true
    store "https://one:real-value@good.test:9443/$NAME" 'https://two:real-value@good.test:9443/private%20two.git' \
        "https://three:real-value@good.test:9443/$NAME"
    git init -q --bare "/mnt/servers/git/private two.git"
    git remote add two "$GOOD/private%20two.git"
    git remote add three "https://three@good.test:9443/$NAME"
    box --allow good.test:9443 --git-credentials -- sh -c 'for name in three two origin; do git ls-remote $name; done'
    same "$(logins_seen | sed 's/three: //')" 'three:real-value two:real-value one:real-value'
}

@test "a secret comes before the helper, and a query asks no helper" {
    project
    helper 'echo username=me; echo password=real-value'
    KEY=real-value box --allow good.test:9443 --git-credentials --secret KEY@good.test -- git push -q origin main
    sbx-net status --git-credentials
    sbx-net explain --git-credentials --allow good.test:9443 good.test:9443
    sbx-net explain --git-credentials --path "$PWD"
    [[ ! -e ~/asked ]]
    box --git-credentials -- true
    [[ -e ~/asked ]]
}

@test "a remote that a run added gets no login" {
    project
    helper 'echo username=me; echo password=real-value'
    box -- sh -c 'git remote add other https://bad.test/x; git config submodule.x.url https://bad.test/y; true'
    box --git-credentials -- true
    same "$(cat ~/asked)" 'get protocol=https host=good.test:9443'
}

@test "a repository that a run created gets no login until the user confirms its remote" {
    helper 'echo username=me; echo password=real-value'
    git init -q ~/other
    git -C ~/other remote add origin https://other.test/x
    box -- sh -c 'for folder in . inner; do git init -q $folder; done'
    # The end of a run may clear such a config, so the host writes it here.
    git remote add origin https://bad.test/x
    git -C inner config include.path ~/other/.git/config
    run -0 box --git-credentials -- true
    said "git config --global --add sbx-net.remote 'https://bad.test/x'"
    run -0 box --git-credentials --workspace inner -- true
    said 'no login for https://other.test/x, as a run could have written'
    git config sbx-net.remote https://bad.test/x
    box --git-credentials -- true
    [[ ! -e ~/asked ]]
    git config --global sbx-net.remote https://bad.test/x
    box --git-credentials -- true
    same "$(cat ~/asked)" 'get protocol=https host=bad.test'
}

@test "a config kept among dotfiles stays the user's own, but not an include that a run could create" {
    project
    mkdir ~/dotfiles
    mv ~/.gitconfig ~/dotfiles/gitconfig
    ln -s dotfiles/gitconfig ~/.gitconfig
    git init -q ~/dotfiles
    box --workspace ~/dotfiles -- true
    helper 'echo username=me; echo password=real-value'
    git config --global include.path ~/dotfiles/local
    write ~/dotfiles/local '[credential]' 'helper =' 'helper = "!touch ~/ran; :"' 'helper = store'
    write ~/.git-credentials https://me:real-value@good.test:9443
    run -0 box --allow good.test:9443 --git-credentials -- git push -q origin main
    said 'a run could have written that file'
    [[ ! -e ~/ran ]]
    rm ~/dotfiles/local
    box --git-credentials -- true
    [[ -e ~/asked ]]
}

@test "no helper is run from the workspace" {
    project
    write helper '#!/bin/sh' 'touch ~/ran'
    chmod +x helper
    mkdir ~/bin
    ln -s "$PWD/helper" ~/bin/git-credential-linked
    cp helper git-credential-here
    for line in "$PWD/helper" '!~/project/helper' '!sh "$HOME"/project/helper' linked here '!~/bin/git-credential-linked'; do
        git config --global credential.helper "$line"
        PATH=$PWD:~/bin:$PATH run -0 box --git-credentials -- true
        said 'no login for'
        [[ ! -e ~/ran ]]
        echo "url=$GOOD" | PATH=$PWD:~/bin:$PATH GIT_TERMINAL_PROMPT=0 exits 128 git credential fill
        rm ~/ran
    done
    git config --global --unset credential.helper
    git config credential.helper '!touch ~/ran; :'
    run -0 box --git-credentials -- true
    said 'a repository may only name an installed helper'
    [[ ! -e ~/ran ]]
    git config credential.helper store
    write ~/.git-credentials https://me:real-value@good.test:9443
    box --allow good.test:9443 --git-credentials -- git push -q origin main
}

@test "a helper that prompts or hangs does not hold up the run" {
    project
    write ~/askpass '#!/bin/sh' 'touch ~/prompted'
    chmod +x ~/askpass
    git config --global core.askPass ~/askpass
    helper 'echo Password: >/dev/tty && touch ~/prompted'
    run -0 script -qec 'sbx-net run --git-credentials -- echo started' /dev/null
    said 'your credential helper has none'
    said started
    [[ ! -e ~/prompted ]]
    helper 'echo $$ >~/pid; exec sleep 1000'
    run -0 box --git-credentials -- echo started
    said 'did not answer in 15 s'
    said started
    eventually exits 1 pgrep -r D,R,S -F ~/pid
}

@test "a password in a remote's URL is warned of, and not printed" {
    project
    git remote set-url origin "https://me:real-value@good.test:9443/$NAME"
    for option in --git-credentials --secret=KEY@good.test; do
        KEY=other run -0 box --allow good.test:9443 "$option" -- git push -q origin main
        said "the command can read the password in the URL of $GOOD/$NAME"
        [[ $output != *real-value* ]]
    done
}

@test "name and email are as outside under each read scope, and no token comes with them" {
    project
    write ~/.ssh/work '[user]' 'email = work@good.test'
    write ~/.config/git/name '[user]' 'name = "Zoë \"Z\" O'\''Neil; #1"'
    write ~/.gitconfig '[include]' 'path = .config/git/name' '[user]' 'email = home@good.test' \
        '[includeIf "gitdir:~/project/"]' 'path = ~/.ssh/work' '[includeIf "gitdir:~/other/"]' 'path = ~/other.inc' \
        '[http]' 'extraHeader = Authorization: hush-1' '[url "https://hush-2@good.test/"]' 'insteadOf = https://good.test/' \
        '[credential]' 'helper = "!echo password=hush-3 #"'
    write ~/other.inc '[user]' 'email = other@good.test'
    git remote set-url origin https://good.test/x
    for scope in broad restricted; do
        box --read-scope "$scope" -- git commit -q --allow-empty -m "$scope"
        same "$(git log -1 --format='%s %an %ae')" "$scope Zoë \"Z\" O'Neil; #1 work@good.test"
    done
    search='{ git config -l; env; cat /run/sbx-net/git* ~/.gitconfig; } 2>&1 | grep -c "hush[-]"'
    box -- sh -c "$search"
    run -1 box --read-scope restricted --git-credentials -- sh -c "$search"
    git config user.email local@good.test
    same "$(box --read-scope restricted -- git config user.email)" local@good.test
}

@test "name and email also come from git's variables" {
    git init -q
    write ~/elsewhere '[user]' 'name = Elsewhere' 'email = else@good.test'
    for scope in broad restricted; do
        GIT_CONFIG_GLOBAL=~/elsewhere GIT_AUTHOR_NAME=Author box --read-scope "$scope" -- git commit -q --allow-empty -m x
        same "$(git log -1 --format='%an %cn %ce')" 'Author Elsewhere else@good.test'
    done
}

@test "a container is given the name, the email and the helper, and no login" {
    project
    store https://me:real-value@good.test:9443
    write ~/bin/podman '#!/bin/sh' 'for word; do case $word in --env-file=*) cp -r "$(dirname "${word#*=}")" ~/given; esac; done' 'exit 1'
    chmod +x ~/bin/podman
    PATH=~/bin:$PATH run -125 sbx-net run --backend podman --image none --git-credentials -- true
    mapfile -t variables < <(sed -n "/^GIT_CONFIG_/ { s,/run/sbx-net,$HOME/given/files,g; p }" ~/given/variables)
    env -i "${variables[@]}" git var GIT_AUTHOR_IDENT | grep -F 'Tester <tester@good.test>'
    echo "url=$GOOD" | env -i "${variables[@]}" git credential fill | grep ^password=sbx-net-placeholder-
    run -1 grep -r real-value ~/given
}
