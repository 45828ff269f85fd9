#!/bin/bash
# Usage: build.sh BUILD MAKE...
# Builds BUILD/throng_VERSION_ARCHITECTURE.deb, from the repository's root. It does not need root.
set -euo pipefail
umask 022

build=$1
shift
work=$build/deb
stage=$work/debian/throng
version=$(sed -n 's/^#define THRONG_VERSION "\(.*\)"$/\1/p' common/version.h)

# Whoever builds the package maintains it.
name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || id -un)}
address=${DEBEMAIL:-$(git config user.email 2>/dev/null || echo "$(id -un)@$(uname -n)")}
maintainer="$name <$address>"
[[ $address != *'<'* ]] || maintainer=$address

SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

flags() {
    DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get "$1"
}

settings=(BUILD="$work" CFLAGS="$(flags CFLAGS)" CPPFLAGS="$(flags CPPFLAGS)" LDFLAGS="$(flags LDFLAGS)")
rm -rf "$work/debian"
"$@" "${settings[@]}" all
"$@" "${settings[@]}" DESTDIR="$stage" PREFIX=/usr ZSH_FOLDER=vendor-completions install >/dev/null

sed "/^Source:/a Maintainer: ${maintainer//\\/\\\\}" deploy/debian/control >"$work/debian/control"
cat >"$work/debian/changelog" <<END
throng ($version) unstable; urgency=medium

  * Throng $version, built from its source.

 -- $maintainer  $(date -u -R -d "@$SOURCE_DATE_EPOCH")
END
install -m 644 deploy/debian/copyright "$work/debian/changelog" "$stage/usr/share/doc/throng"
gzip -9n "$stage/usr/share/doc/throng/changelog" "$stage/usr/share/man/man1/throng.1"
strip --remove-section=.comment --remove-section=.note "$stage/usr/bin/throng"

mkdir "$stage/DEBIAN"
(cd "$stage" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
# Both look for debian/ in the working folder.
(cd "$work" && dpkg-shlibdeps debian/throng/usr/bin/throng && dpkg-gencontrol -Pdebian/throng)
dpkg-deb --root-owner-group --build "$stage" "$build"
