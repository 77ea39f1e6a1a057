# Finds the compiler and the libraries. The Makefile runs this by itself when it needs to.
AC_INIT([sbx-net], [0.1.0])
AC_CONFIG_SRCDIR([common/error.c])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC

AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#ifndef __linux__
#error
#endif]])], [], [AC_MSG_ERROR([sbx-net runs only on Linux: it is built on its namespaces, Landlock and seccomp.])])

advice='On Debian or Ubuntu, run: make deps. For other systems, see docs/installing.md.'
AC_ARG_VAR([PKG_CONFIG], [the pkg-config program])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config], [false])
AS_IF([test "$PKG_CONFIG" = false], [AC_MSG_ERROR([pkg-config is missing. $advice])])

# Each minimum is the release that added the newest call that sbx-net makes, except that of Nettle:
# its 3.6 was the first with libhogweed.so.6.
libraries= missing=
for library in 'libevent_core >= 2.1' 'libcares >= 1.16' 'libssl >= 3.0' 'libcrypto >= 3.0' \
    'libnl-3.0 >= 3.2.22' 'libseccomp >= 2.5' 'jansson >= 2.13' 'libidn2 >= 2.0' inih 'nettle >= 3.6' \
    'hogweed >= 3.6' 'libnghttp2 >= 1.15' 'sqlite3 >= 3.20' 'libzstd >= 1.0' zlib; do
    name=${library%% *}
    libraries="$libraries $name"
    AC_MSG_CHECKING([for $library])
    found=$($PKG_CONFIG --modversion $name 2>&AS_MESSAGE_LOG_FD) || found=none
    AC_MSG_RESULT([$found])
    $PKG_CONFIG --exists "$library" || missing="$missing$as_nl  $library (found: $found)"
done
AS_IF([test -n "$missing"], [AC_MSG_ERROR([these libraries are missing or too old:$missing$as_nl$advice])])
AC_SUBST([DEPS_CFLAGS], [$($PKG_CONFIG --cflags $libraries)])
DEPS_LIBS=$($PKG_CONFIG --libs $libraries)

AC_CHECK_HEADER([linux/landlock.h], [], [AC_MSG_ERROR([the headers of Linux 5.13 or later are needed.])], [ ])
AC_CHECK_FUNC([close_range], [], [AC_MSG_ERROR([glibc 2.34 or later is needed.])])

# A container's init is a static program, since an image may have any C library, or none.
AC_MSG_CHECKING([for the static C library])
saved_cflags=$CFLAGS
CFLAGS="$CFLAGS -fPIE -static-pie"
AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([the static C library is missing. On Fedora or RHEL, install glibc-static.])])
CFLAGS=$saved_cflags

# Every start loads these libraries, and every fork copies their mappings. The others are loaded
# only on demand. An archive is used if all of it links into a PIE, and only from the library's own
# folder, since one elsewhere may be of another version than the headers.
AC_ARG_ENABLE([static-libraries],
    [AS_HELP_STRING([--disable-static-libraries],
        [link every library dynamically, as a distribution does; runs start more slowly])])
AS_IF([test "$enable_static_libraries" != no], [
    for pair in libevent_core:event_core libcares:cares libnl-3.0:nl-3 libseccomp:seccomp \
        jansson:jansson inih:inih nettle:nettle; do
        name=${pair#*:}
        archive=$($PKG_CONFIG --variable=libdir ${pair%:*})/lib$name.a
        AC_MSG_CHECKING([whether lib$name can be linked statically])
        saved_cflags=$CFLAGS saved_libs=$LIBS
        CFLAGS="$CFLAGS -fPIE -pie"
        LIBS="-Wl,--whole-archive $archive -Wl,--no-whole-archive $DEPS_LIBS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM()], [is_static=yes], [is_static=no])
        CFLAGS=$saved_cflags LIBS=$saved_libs
        AC_MSG_RESULT([$is_static])
        AS_IF([test $is_static = yes],
            [DEPS_LIBS=$(echo " $DEPS_LIBS " | sed "s| -l$name | $archive |")])
    done])
AC_SUBST([DEPS_LIBS])

AC_CONFIG_FILES([build/config.mk:config.mk.in])
AC_OUTPUT
