#!/usr/bin/env bats
# The package's AppArmor profile. Debian's kernel lacks Ubuntu's restriction of user namespaces, so
# the user here runs under a profile that forbids them, and nothing else.
load ../e2e/common

setup_file() {
    apparmor_parser --replace <<'END'
abi <abi/4.0>,
profile restricted flags=(attach_disconnected) {
  capability, network, unix, signal, ptrace, mount, umount, pivot_root,
  /{,**} rwlkm,
  /** pix,
}
END
}

setup() {
    cd "$(runuser -u user -- mktemp -d /home/user/XXXXXX)" || return
}

teardown() {
    [[ -e /etc/apparmor.d/sbx-net ]] || dpkg --install /checks/sbx-net.deb
}

as_user() {
    runuser -u user -- env -i PATH=/usr/bin HOME=/home/user aa-exec --profile restricted -- env "$@"
}

@test "the package loads the profile, and the command inherits it" {
    grep -qx 'sbx-net (unconfined)' /sys/kernel/security/apparmor/profiles
    same "$(as_user cat /proc/self/attr/current)" 'restricted (enforce)'
    same "$(as_user sbx-net run -- cat /proc/self/attr/current)" 'sbx-net (unconfined)'
}

@test "under the profile, a run reaches allowed hosts only, writes only its project, and can be undone" {
    as_user sbx-net doctor
    as_user sbx-net run --snapshot true --allow good.test -- curl -sf --noproxy '*' -o page https://good.test/
    same "$(cat page)" hello
    as_user sbx-net undo --yes
    [[ ! -e page ]]
    fails as_user sbx-net run --allow good.test -- curl -sf https://bad.test/
    said 'it is not on the allowlist'
    run -0 as_user sbx-net run --allow 'good.test read-only' -- sh -c \
        'curl -s https://good.test/; curl -s -o /dev/null -w " %{http_code}" -d x https://good.test/'
    said 'hello 403'
    run -1 as_user sbx-net run -- touch /var/lock/outside
    as_user touch /var/lock/outside
}

@test "a program that has a profile of its own starts inside a run" {
    grep -q '^/usr/bin/man (enforce)' /sys/kernel/security/apparmor/profiles
    run -0 as_user sbx-net run -- man --where sbx-net
    said sbx-net.1
}

@test "the profile covers only the installed path, and the command still gets no user namespace" {
    cp /usr/bin/sbx-net copy
    run -125 as_user ./copy run -- true
    said 'user namespace'
    runuser -u user -- ./copy run -- true
    run -1 as_user sbx-net run -- unshare --user true
    as_user sbx-net run --nested-userns -- unshare --user true
}

@test "the profile is loaded at boot, and removing the package unloads it" {
    apparmor_parser --remove /etc/apparmor.d/sbx-net
    run -125 as_user sbx-net run -- true
    systemctl reload apparmor
    as_user sbx-net run -- true
    dpkg --remove sbx-net
    run -1 grep sbx-net /sys/kernel/security/apparmor/profiles
}
