#!/usr/bin/env bats
# Tools' folders, PATH, build settings and tokens. tests/tools does the same with the real programs.
# passes: abi-2
# shellcheck disable=SC2030,SC2031 # Each test sets PATH for itself.
load common

@test "the tools' folders are writable and the project's own, though the host has none" {
    fill='for folder in ~/.local/share/uv/python ~/.yarn/berry ~/.gradle ~/.bun/install/cache ~/.m2/wrapper ~/.nuget ~/.dotnet; do
        mkdir -p $folder; echo >>$folder/count; wc -l <$folder/count; done | uniq'
    same "$(box -- sh -ec "$fill")" 1
    same "$(box -- sh -ec "$fill")" 2
    mkdir ~/second
    same "$(box --workspace ~/second -- sh -ec "$fill")" 1
    same "$(find ~ -path ~/.local/state -prune -o -name count -print)" ''
    same "$(sh -ec "$fill")" 1
}

@test "what the host installed in a tool's folder shows, read-only, and its credentials do not" {
    uv=~/.local/share/uv
    export GRADLE_USER_HOME=~/gradle
    write $uv/python/cpython-3.12.1/bin/python installed
    ln -s cpython-3.12.1 $uv/python/cpython-3.12
    write $uv/python/.lock
    write $uv/credentials/credentials.toml hush
    write ~/gradle/init.d/guard.gradle guard
    write ~/gradle/init.d/private.gradle hush
    write ~/gradle/develocity/keys.properties hush
    write ~/gradle/gradle.properties org.gradle.caching=true nexus=hush
    read=(cat "$uv/python/cpython-3.12/bin/python" ~/gradle/init.d/guard.gradle)
    same "$(box -- "${read[@]}")" "$("${read[@]}")"
    box --hide ~/gradle/init.d/private.gradle -- sh -ec "exits 1 grep -rs hush $uv/ \$GRADLE_USER_HOME
        grep -q caching=true ~/gradle/gradle.properties; touch $uv/python/.lock; mkdir $uv/python/new
        exits 1 touch $uv/python/cpython-3.12.1/file; exits 1 touch ~/gradle/init.d/file"
    box --read ~/gradle/gradle.properties -- grep -q hush ~/gradle/gradle.properties
    run -1 box --hide ~/gradle/init.d -- cat ~/gradle/init.d/guard.gradle
    run -1 box --read-scope restricted -- cat ~/gradle/init.d/guard.gradle
    rm -r $uv/python/cpython*
    box -- sh -ec "test -d $uv/python/new; test ! -e $uv/python/cpython-3.12.1"
}

@test "a link left in a tool's folder does not redirect what the next run prepares there" {
    mkdir -m 700 ~/outside ~/outside/empty
    write ~/.yarn/berry/cache/used.zip used
    write ~/.yarn/berry/cache/unused.zip unused
    box -- sh -c 'ln -s ~/outside ~/.local/share/uv/python; ln -s ~/outside ~/.yarn/berry/cache'
    write .pnp.cjs '"packageLocation": "../.yarn/berry/cache/used.zip/node_modules/used/"'
    box -- rm ~/.yarn/berry/cache
    same "$(ls -A ~/outside)" empty
    same "$(box -- sh -c 'cat ~/.yarn/berry/cache/*')" used
}

@test "a PATH entry that is a link in the runtime folder works" {
    XDG_RUNTIME_DIR=$(mktemp -d /tmp/runtime.XXXXXX)
    write ~/.local/share/fnm/v20/bin/id '#!/bin/sh' 'echo chosen'
    chmod +x ~/.local/share/fnm/v20/bin/id
    mkdir "$XDG_RUNTIME_DIR/fnm_multishells"
    ln -s ~/.local/share/fnm/v20 "$XDG_RUNTIME_DIR/fnm_multishells/1_2"
    export XDG_RUNTIME_DIR PATH=$XDG_RUNTIME_DIR/fnm_multishells/1_2/bin:$PATH
    same "$(env id)" chosen
    same "$(box -- id 2>&1)" chosen
}

@test "a PATH entry that is missing inside is named, with the way to show it" {
    write ~/.cache/env/bin/mine '#!/bin/sh' 'echo chosen'
    chmod +x ~/.cache/env/bin/mine
    mkdir ~/.cache/empty
    PATH=~/.cache/env/bin:~/.cache/empty:~/nowhere:$PATH
    run -127 box -- mine
    said "  $HOME/.cache/env/bin"
    [[ $output != *empty* && $output != *nowhere* ]]
    same "$(box --read ~/.cache/env -- mine 2>&1)" "$(mine)"
    same "$(box --hide ~/.cache/env -- true 2>&1)" ''
}

@test "a PATH entry in an agent's folder works with its profile, and is named without" {
    write ~/.claude/plugins/one/bin/mine '#!/bin/sh' 'echo chosen'
    chmod +x ~/.claude/plugins/one/bin/mine
    PATH=~/.claude/plugins/one/bin:$PATH
    same "$(box --profile claude -- mine 2>&1)" "$(mine)"
    run -127 box -- mine
    said "  $HOME/.claude/plugins/one/bin"
}

@test "build settings pass, without credentials and proxies" {
    export CFLAGS='-O1  -DMAX_KEYS=8' LDFLAGS=-L/opt/lib PKG_CONFIG_PATH=/opt/pc NIX_CFLAGS_COMPILE='-isystem /nix/a' \
        CMAKE_PREFIX_PATH=/opt RUSTFLAGS='-C opt-level=1' JAVA_TOOL_OPTIONS='-Xmx1g -Djavax.net.ssl.trustStorePassword=changeit'
    show=(printenv CFLAGS LDFLAGS PKG_CONFIG_PATH NIX_CFLAGS_COMPILE CMAKE_PREFIX_PATH RUSTFLAGS JAVA_TOOL_OPTIONS)
    same "$(box -- "${show[@]}")" "$("${show[@]}")"
    export MAVEN_OPTS='-Ddb.password="a hush" -Dhttps.proxyHost=hush.test -Xss4m' MAKEFLAGS='--jobserver-auth=3,4 -j2' \
        NIX_CONFIG='access-tokens = github.com=hush' NIX_GITHUB_TOKEN=hush CARGO_TARGET_DIR=/hush
    same "$(box -- sh -c 'env | grep hush; printenv MAVEN_OPTS MAKEFLAGS')" $'-Xss4m\n-j2'
    same "$(box --env MAVEN_OPTS -- printenv MAVEN_OPTS)" "$MAVEN_OPTS"
}

@test ".npmrc keeps a token's variable only if the command has that variable" {
    export NPM_TOKEN=hush
    write ~/.npmrc fund=false '//good.test/:_authToken=${NPM_TOKEN}'
    same "$(box -- cat ~/.npmrc)" fund=false
    same "$(box --env NPM_TOKEN -- cat ~/.npmrc)" "$(cat ~/.npmrc)"
    same "$(box --allow good.test --secret NPM_TOKEN@good.test -- cat ~/.npmrc)" "$(cat ~/.npmrc)"
}

@test "the presets allow what the tools fetch, and of shared storage only a part" {
    write "$ALLOWLIST" @default
    for host in repo.yarnpkg.com releases.astral.sh github-cloud.githubusercontent.com services.gradle.org; do
        sbx-net explain "https://$host/"
    done
    module=https://storage.googleapis.com/proxy-golang-org-prod/a-b:c-v1.zip
    run -1 sbx-net explain $module
    said @go-storage
    run -1 sbx-net explain github-cloud.s3.amazonaws.com
    said @github-lfs-push
    write "$ALLOWLIST" @go-storage @github-lfs-push
    sbx-net explain --method GET $module
    sbx-net explain --method PUT https://github-cloud.s3.amazonaws.com/alambic/media/1
    run -1 sbx-net explain --method PUT $module
    run -1 sbx-net explain --method GET https://storage.googleapis.com/other/file
}
