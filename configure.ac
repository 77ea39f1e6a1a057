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
DEPS_LIBS=$($PKG_CONFIG --libs $libraries)

# Every start loads these libraries, and every fork copies their mappings. The others are loaded
# only on demand. An archive is used if it is there and all of it links into a PIE.
AC_ARG_ENABLE([static-libraries],
    [AS_HELP_STRING([--disable-static-libraries],
        [link every library dynamically, as a distribution does; runs start more slowly])])
AS_IF([test "$enable_static_libraries" != no], [
    for name in event_core cares nl-3 seccomp jansson inih nettle; do
        AC_MSG_CHECKING([whether lib$name can be linked statically])
        saved_cflags=$CFLAGS saved_libs=$LIBS
        CFLAGS="$CFLAGS -fPIE -pie"
        LIBS="-Wl,--whole-archive -l:lib$name.a -Wl,--no-whole-archive $DEPS_LIBS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM()], [is_static=yes], [is_static=no])
        CFLAGS=$saved_cflags LIBS=$saved_libs
        AC_MSG_RESULT([$is_static])
        AS_IF([test $is_static = yes],
            [DEPS_LIBS=$(echo " $DEPS_LIBS " | sed "s/ -l$name / -l:lib$name.a /")])
    done])
AC_SUBST([DEPS_LIBS])

AC_CONFIG_FILES([build/config.mk:config.mk.in])
AC_OUTPUT
