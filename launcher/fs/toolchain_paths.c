#include "launcher/fs/toolchain_paths.h"

#include <stddef.h>

#define CONFIG "${XDG_CONFIG_HOME:-~/.config}/"
#define DATA "${XDG_DATA_HOME:-~/.local/share}/"
#define STATE "${XDG_STATE_HOME:-~/.local/state}/"

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
const char *const TOOLCHAIN_PATHS[] = {
    /* system software that lies outside the system's usual folders */
    "/snap", "/var/lib/snapd/snap", "/gnu", "/home/linuxbrew/.linuxbrew", "~/.linuxbrew",
    "~/.nix-profile", "~/.guix-profile", "/var/lib/dpkg", "/var/lib/rpm", "/var/lib/ca-certificates",
    "/var/cache/fontconfig",
    /* the user's own prefix; much of ~/.local/share is documents */
    "~/bin", "~/.local/bin", "~/.local/lib", "~/.local/lib64", "~/.local/libexec", "~/.local/include",
    DATA "fonts", "~/.terminfo",
    /* Agents run login shells, which get their PATH from these. */
    "~/.profile", "~/.bash_profile", "~/.bash_login", "~/.bashrc", "~/.bash_aliases", "~/.zshenv",
    "~/.zprofile", "~/.zshrc", "~/.oh-my-zsh", "~/.inputrc", CONFIG "fish/config.fish",
    CONFIG "fish/conf.d", CONFIG "fish/functions",
    /* git; the files that its config names are added to these */
    CONFIG "git/ignore", CONFIG "git/attributes", CONFIG "husky", "~/.editorconfig",
    /* version managers */
    "~/.asdf", "${ASDF_DIR}", "${ASDF_DATA_DIR}", "~/.asdfrc", "~/.tool-versions", DATA "mise",
    CONFIG "mise", STATE "mise", "~/.proto", "~/.pixi",
    /* JavaScript */
    "~/.nvm", CONFIG "nvm", "${NVM_DIR}", "~/.fnm", DATA "fnm", "${FNM_DIR}", "~/.volta",
    "${VOLTA_HOME}", "~/.nodenv", "~/.npm-global", DATA "pnpm", "${PNPM_HOME}", "~/.bun",
    "${BUN_INSTALL}", "~/.deno/bin", "~/.yarn/bin", CONFIG "yarn/global", "~/.nvmrc", "~/.node-version",
    /* Python */
    "~/.pyenv", "${PYENV_ROOT}", "~/.python-version", "~/.local/pipx", DATA "pipx", DATA "pypoetry",
    DATA "pdm", "~/.rye", "~/.pip/pip.conf", CONFIG "pip", "${PIP_CONFIG_FILE}", CONFIG "uv",
    "${UV_CONFIG_FILE}", CONFIG "pypoetry/config.toml", "~/miniconda3", "~/anaconda3", "~/miniforge3",
    "~/mambaforge", "~/micromamba", DATA "mamba", "~/.conda/envs", "~/.condarc", "~/.mambarc",
    /* Rust, and Go without its `src`, where projects are */
    "~/.cargo", "${CARGO_HOME}", "~/.rustup", "${RUSTUP_HOME}", "~/go/bin", "${GOROOT}", "${GOBIN}",
    CONFIG "go/env", "~/.goenv",
    /* the JVM, Android and .NET */
    "~/.sdkman", "${SDKMAN_DIR}", "~/.jdks", "~/.jenv", "${JAVA_HOME}", "${MAVEN_HOME}",
    "${GRADLE_HOME}", "~/.m2/toolchains.xml", "~/.mavenrc", "~/.sbt/repositories", "~/Android/Sdk",
    "${ANDROID_HOME}", "${ANDROID_SDK_ROOT}", "${ANDROID_NDK_HOME}", "${DOTNET_ROOT}",
    /* other languages */
    "~/.rbenv", "${RBENV_ROOT}", "~/.rvm", "~/.rubies", "~/.gem", DATA "gem", "${GEM_HOME}", "~/.gemrc",
    "~/.ruby-version", "~/.ghcup", "~/.opam", "~/.juliaup", "~/.elan", "~/perl5",
    CONFIG "composer/vendor", CONFIG "composer/config.json", "${VCPKG_ROOT}", "${CUDA_HOME}",
    "${PLAYWRIGHT_BROWSERS_PATH}",
    /* agents that are installed outside their own folder */
    DATA "claude/versions",
    /* certificate authorities */
    "${SSL_CERT_FILE}", "${SSL_CERT_DIR}", "${CURL_CA_BUNDLE}", "${REQUESTS_CA_BUNDLE}",
    "${NODE_EXTRA_CA_CERTS}", "${GIT_SSL_CAINFO}", "${PIP_CERT}",
    NULL,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

const char *const TOOLCHAIN_PATHS_PROGRAM_FOLDERS[] = {"bin", "sbin", ".bin", "condabin", "shims", NULL};

const char *const TOOLCHAIN_PATHS_INSTALLATION_SIGNS[] = {
    "conda-meta", "lib/jvm.cfg", "pkg/tool", "bin/m2.conf", "bin/gradle.bat", NULL,
};

const char *const TOOLCHAIN_PATHS_PREFIX_SIGNS[] = {
    "pyvenv.cfg", "lib/node_modules", "lib/rustlib", "lib/gcc", "lib/clang", "lib/ruby", "lib/perl5",
    "lib/pkgconfig", "share/man", NULL,
};

const char *const TOOLCHAIN_PATHS_PREFIX_PARTS[] = {
    "pyvenv.cfg", "bin", "include", "lib", "lib64", "libexec", "share", NULL,
};
/* clang-format on */
