# Finds the compiler and the libraries. The Makefile runs this by itself when it needs to.
AC_INIT([sbx-net], [0.1.0])
AC_CONFIG_SRCDIR([common/error.c])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC

AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#ifndef __linux__
#error
#endif]])], [], [AC_MSG_ERROR([sbx-net runs only on Linux: it is built on its namespaces, Landlock and seccomp.])])

AC_ARG_VAR([PKG_CONFIG], [the pkg-config program])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config], [false])
libraries='libevent_core >= 2.1 libcares >= 1.16 libssl >= 3 libcrypto libnl-3.0
    libseccomp >= 2.5 jansson >= 2.14 libidn2 inih nettle libnghttp2 sqlite3 libzstd'
AS_IF([$PKG_CONFIG --print-errors --exists $libraries], [],
    [AC_MSG_ERROR([pkg-config or a library is missing. On Debian or Ubuntu, run: make deps])])
AC_SUBST([DEPS_CFLAGS], [$($PKG_CONFIG --cflags $libraries)])
AC_SUBST([DEPS_LIBS], [$($PKG_CONFIG --libs $libraries)])

AC_CONFIG_FILES([build/config.mk:config.mk.in])
AC_OUTPUT
