#!/usr/bin/env bats
# Package managers' settings appear without credentials. tests/tools has the real programs read them.
# passes: abi-2
load common

shows() { # FILE TEXT [OPTION...]
    grep -q hush "$1"
    run -0 box "${@:3}" -- cat "$1"
    said "$2"
    [[ $output != *hush* ]]
}

@test ".npmrc loses a password with ; or #, and keeps a bare key" {
    write ~/.npmrc 'registry=https://me:hush;x@good.test/npm/' '@acme:registry="https://me:hush#x@good.test/a/"' \
        ignore-scripts npm_hush123
    same "$(box -- cat ~/.npmrc)" $'registry=https://good.test/npm/\n@acme:registry=https://good.test/a/\nignore-scripts'
}

@test "each package manager's file keeps its registry and loses its credentials" {
    url=https://good.test/private/
    write ~/.config/pnpm/auth.ini "@acme:registry=$url" //good.test/:_authToken=hush
    write ~/.config/pnpm/config.yaml _auth: "  $url:" '    "@acme":' '      authToken: hush'
    write ~/.yarnrc.yml "npmRegistryServer: $url" 'npmAuthToken: hush'
    write ~/.bunfig.toml '[install]' "registry = { url = \"$url\", token = \"hush\" }"
    write ~/.bundle/config --- "BUNDLE_MIRROR__ALL: \"$url\"" 'BUNDLE_GOOD__TEST: "me:hush"'
    write ~/.config/helm/repositories.yaml repositories: '- password: hush' "  url: $url"
    nuget=("<configuration><packageSources><add key=\"a\" value=\"$url\"/></packageSources>"
        '<apikeys><add key="a" value="hush"/></apikeys></configuration>')
    write ~/.nuget/NuGet/NuGet.Config "${nuget[@]}"
    write ~/.config/NuGet/nuget.config "${nuget[@]}"
    write ~/.m2/settings.xml "<settings><mirrors><mirror><url>$url</url></mirror></mirrors>" \
        '<servers><server><password>hush</password></server></servers></settings>'
    mapfile -t files < <(grep -rl hush ~)
    same ${#files[@]} 9
    for file in "${files[@]}"; do
        shows "$file" $url
        shows "$file" $url --read-scope restricted
        box --read "$file" -- grep -q hush "$file"
        run -1 box --hide "$file" -- cat "$file"
    done
    shows ~/.nuget/NuGet/NuGet.Config $url --cache ~/.nuget
}

@test "files of settings that a variable has moved are found and filtered" {
    for folder in ~/moved "$(mktemp -d)"; do
        export NPM_CONFIG_USERCONFIG=$folder/npmrc PNPM_CONFIG_HOME=$folder/pnpm
        for file in "$folder"/{npmrc,pnpm/auth.ini}; do
            write "$file" ignore-scripts=true _auth=hush
            shows "$file" ignore-scripts=true
        done
        same "$(box -- printenv NPM_CONFIG_USERCONFIG PNPM_CONFIG_HOME | xargs)" "$folder/npmrc $folder/pnpm"
    done
    write .npmrc '; the project has this'
    NPM_CONFIG_USERCONFIG=.npmrc box -- grep -q project .npmrc
}

@test "a file that cannot be filtered is not dropped in silence" {
    write ~/.yarnrc.yml 'spare: &token hush' 'npmAuthToken: *token'
    shows ~/.yarnrc.yml "add: --read $HOME/.yarnrc.yml"
    said '[sbx-net hides this file'
    rm ~/.yarnrc.yml
    write pnpm/auth.ini _auth=hush
    ln -s ~/project/pnpm ~/.config/pnpm
    run -1 box -- cat pnpm/auth.ini
    said 'it lies in a writable folder'
}

@test "registries and guards in variables pass, without credentials" {
    registries=(UV_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS PIP_FIND_LINKS npm_config_@acme:registry pnpm_config_registry
        YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY COREPACK_NPM_REGISTRY CARGO_REGISTRIES_ACME_INDEX BUNDLE_MIRROR__ALL)
    guards=(npm_config_ignore_scripts=true NPM_CONFIG_MIN_RELEASE_AGE=7 YARN_ENABLE_SCRIPTS=false PIP_REQUIRE_HASHES=1
        PIP_ONLY_BINARY=:all: UV_EXCLUDE_NEWER=2020-01-01 UV_INDEX_STRATEGY=first-index BUNDLE_FROZEN=true GOFLAGS=-mod=readonly)
    withheld=(UV_INDEX_ACME_PASSWORD UV_PUBLISH_TOKEN npm_config_//good.test/:_authToken YARN_NPM_AUTH_IDENT
        BUNDLE_GOOD__TEST CARGO_REGISTRIES_ACME_TOKEN npm_config_https_proxy UV_CACHE_DIR)
    run -0 env "${registries[@]/%/=https://me:hush@good.test/}" "${guards[@]}" "${withheld[@]/%/=hush}" sbx-net run -- env
    for variable in "${registries[@]/%/=https://good.test/}" "${guards[@]}"; do grep -qxF "$variable" <<<"$output"; done
    [[ $output != *hush* ]]
    same "$(UV_INDEX=https://me:hush@good.test/ box --env UV_INDEX -- printenv UV_INDEX)" https://me:hush@good.test/
}
