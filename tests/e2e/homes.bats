#!/usr/bin/env bats
# Homes and machines as people have them, and the caches in them.
load common

# Runs a script with a changed copy of /etc, which the first argument prepares in ~/etc.
with_etc() {
    mkdir ~/etc
    cp /etc/{passwd,group,hosts,resolv.conf,nsswitch.conf,ld.so.cache} ~/etc/
    (cd ~/etc && eval "$1")
    unshare -Urm sh -ec 'mount --bind ~/etc /etc; exec unshare --map-user=4242 --map-group=4242 "$@"' sh "${@:2}"
}

@test "linked, dangling, circular and read-only dotfiles are as they are outside" {
    write ~/dotfiles/gitconfig '[user]' name=linked
    write ~/dotfiles/config/tool/rc setting
    mv ~/.config/sbx-net ~/dotfiles/config/
    rmdir ~/.config
    ln -s dotfiles/gitconfig ~/.gitconfig
    ln -s dotfiles/config ~/.config
    for name in .profile .aws .npm .npmrc; do ln -s "nowhere/$name" ~/$name; done
    ln -s .netrc ~/.netrc
    ln -s .cache ~/.cache
    chmod a-w ~/dotfiles/gitconfig ~/dotfiles
    same "$(box -- sh -c 'git config user.name; cat ~/.config/tool/rc; readlink ~/.profile' | xargs)" \
        'linked setting nowhere/.profile'
    box -- touch ~/.npm/file
}

@test "a large home shows each entry, read-only, and none that is hidden" {
    mkdir ~/folder{1..100}
    for number in {1..100}; do
        echo "$number" >~/"file$number"
        ln -s "../file$number" ~/"folder$number/link"
    done
    write ~/.ssh/key secret
    same "$(box -- sh -c 'cat ~/folder*/link')" "$(cat ~/folder*/link)"
    box -- sh -c 'exits 1 cat ~/.ssh/key && exits 1 touch ~/file100 && exits 1 touch ~/folder1/new'
}

@test "a linked home keeps its keys hidden under both names" {
    write ~/.ssh/key secret
    write ~/notes notes
    real=$HOME
    ln -s "$real" "$real.link"
    export HOME=$real.link
    cd ~/project
    box -- sh -c 'cat ~/notes "$0/notes" && exits 1 cat ~/.ssh/key && exits 1 cat "$0/.ssh/key" && touch here ~/.npm/x' "$real"
}

@test "names resolve with a linked resolv.conf, and an nsswitch.conf without dns" {
    run -0 with_etc 'mv resolv.conf "/run/../tmp/${HOME##*/}"; ln -s "/tmp/${HOME##*/}" resolv.conf
        echo "hosts: files resolve [!UNAVAIL=return] myhostname" >nsswitch.conf' \
        sbx-net run --allow good.test -- curl -sS --noproxy '*' http://good.test/
    same "$output" 'hello from good.test'
}

@test "an account that is not in /etc/passwd has a name inside" {
    run -1 with_etc 'sed -i /tester/d passwd' id -un
    rm -r ~/etc
    run -0 with_etc 'sed -i /tester/d passwd' sbx-net run -- id -un
}

@test "a host without IPv6 works" {
    run -0 without ipv6 sbx-net run --allow dual.test --publish 8000 --host-port 8001 -- \
        curl -sS --noproxy '*' https://dual.test/
    same "$output" 'hello from dual.test'
}

@test "caches last, belong to the project, and leave the host's untouched" {
    write ~/.cache/tool/file host
    mkdir ~/second
    fill='for folder in ~/.cache/tool ~/.npm ~/.cargo/registry ~/go/pkg/mod ~/.m2/repository ~/.mine; do
        mkdir -p $folder; echo x >>$folder/file; wc -l <$folder/file; done | uniq'
    same "$(box --cache ~/.mine -- sh -c "$fill")" 1
    same "$(box --cache ~/.mine -- sh -c "$fill")" 2
    same "$(box --cache ~/.mine --workspace ~/second -- sh -c "$fill")" 1
    same "$(cat ~/.cache/tool/file) $(find ~ -maxdepth 1 -name '.*' -printf '%f\n' | sort | xargs)" \
        'host .cache .config .local'
    box --write ~/.cache -- touch ~/.cache/shared
    [[ -e ~/.cache/shared ]]
}

@test "browsers and interpreters that were installed on the host stay usable" {
    programs=(~/.cache/ms-playwright/chromium/run ~/.cache/node/corepack/run ~/.local/share/uv/python/run ~/.cargo/bin/run ~/go/bin/run)
    box -- ln -s /tmp ~/.cache/node
    for program in "${programs[@]}"; do install -D /bin/true "$program"; done
    for program in "${programs[@]}"; do box -- sh -c '$0 && exits 1 touch $0' "$program"; done
    run -127 box --hide ~/.cache/ms-playwright -- "${programs[0]}"
}

@test "a workspace inside a cache, and a cache inside the workspace, both work" {
    mkdir -p ~/.cache/build/package target
    box --workspace ~/.cache/build/package -- touch made
    [[ -e ~/.cache/build/package/made ]]
    box --cache target -- touch target/file
    box --cache target -- test -e target/file
    [[ ! -e target/file ]]
    run -125 box --cache missing -- true
}

@test ".npmrc and registry variables appear without their secrets" {
    write ~/dotfiles/npmrc '@acme:registry=https://me:hush@good.test/npm/' '//good.test/npm/:_authToken=hush' \
        '_auth = hush' '; old=hush' $'save-exact=true # hush\r' 'https-proxy=http://hush@proxy.test' 'key[]="hush"'
    ln -s dotfiles/npmrc ~/.npmrc
    same "$(box -- cat ~/.npmrc)" $'@acme:registry=https://good.test/npm/\nsave-exact=true'
    run -1 box -- cat ~/dotfiles/npmrc
    box --read ~/.npmrc -- grep -q hush ~/.npmrc
    run -1 box --hide ~/.npmrc -- cat ~/.npmrc
    same "$(GOPROXY=https://a:hush@one.test/x,https://hush@two.test box -- printenv GOPROXY)" \
        https://one.test/x,https://two.test
}
