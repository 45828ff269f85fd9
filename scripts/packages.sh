#!/bin/bash
# Usage: packages.sh check|install GROUP...
# Finds the Debian or Ubuntu packages that this machine lacks; `check` only names them. It looks for
# what a package provides, so a library or a tool from elsewhere counts.
set -euo pipefail

missing=()

# need PACKAGE TEST...
need() {
    local package=$1
    shift
    if ! "$@" >/dev/null 2>&1 && [[ " ${missing[*]} " != *" $package "* ]]; then
        missing+=("$package")
    fi
}

# need_library PACKAGE MODULE... (any one of the pkg-config modules will do)
need_library() {
    need "$1" has_library "$@"
}

has_library() {
    local package=$1 module
    shift
    if ! command -v pkg-config; then
        [[ $(dpkg-query -W -f '${Status}' "$package") == *"ok installed" ]]
        return
    fi
    for module; do
        pkg-config --exists "$module" && return
    done
    return 1
}

has_compiler() {
    local compiler=${CC:-cc}
    command -v "${compiler%% *}"
}

has_c_headers() {
    echo '#include <stdio.h>' | ${CC:-cc} -E -
}

has_python_headers() {
    python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
}

has_libfuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        clang -x c -fsanitize=fuzzer,address -o /dev/null -
}

look_for() {
    case $1 in
    build)
        need gcc has_compiler
        need libc6-dev has_c_headers
        need pkg-config command -v pkg-config
        need_library libzmq3-dev libzmq
        need_library libsodium-dev libsodium
        need_library libmsgpack-dev msgpack-c msgpack
        need_library libcurl4-openssl-dev libcurl
        need_library libnghttp2-dev libnghttp2
        need_library libssl-dev openssl
        need_library libjansson-dev jansson
        need_library libyaml-dev yaml-0.1
        need_library zlib1g-dev zlib
        need_library libpcre2-dev libpcre2-8
        need_library libutf8proc-dev libutf8proc
        need_library liblua5.4-dev lua5.4 'lua >= 5.4'
        need_library libcbor-dev libcbor
        need_library libmicrohttpd-dev libmicrohttpd
        need_library libncurses-dev ncursesw
        ;;
    python)
        need python3 command -v python3
        ;;
    test)
        look_for python
        need python3-venv python3 -c 'import ensurepip, venv'
        need python3-dev has_python_headers # hdrhistogram has no wheel for some machines
        need ca-certificates test -d /etc/ssl/certs
        need openssl command -v openssl
        need iproute2 command -v ip
        need tmux command -v tmux
        need_library libcmocka-dev cmocka
        ;;
    nginx)
        need nginx env PATH="$PATH:/usr/sbin" nginx -v
        ;;
    wrk)
        need wrk command -v wrk
        ;;
    browser)
        need chromium command -v chromium
        ;;
    prometheus)
        need prometheus which prometheus promtool
        ;;
    hosts)
        need openssh-server env PATH="$PATH:/usr/sbin" which sshd
        need openssh-client command -v ssh
        ;;
    image)
        need debootstrap env PATH="$PATH:/usr/sbin" which debootstrap
        need systemd command -v systemd-analyze
        ;;
    deb)
        need dpkg-dev command -v dpkg-shlibdeps
        ;;
    package)
        need debootstrap env PATH="$PATH:/usr/sbin" which debootstrap
        need git command -v git
        need lintian command -v lintian
        need mandoc command -v mandoc
        need man-db command -v man
        need zsh command -v zsh
        need fish command -v fish
        ;;
    docs)
        look_for nginx
        look_for prometheus
        look_for hosts
        need curl command -v curl
        need jq command -v jq
        ;;
    lint)
        need clang-format command -v clang-format
        need clang-tidy command -v clang-tidy
        ;;
    clang)
        need clang command -v clang
        ;;
    fuzz) # Ask after `clang`, which on some releases brings libFuzzer with it.
        need libclang-rt-dev has_libfuzzer
        ;;
    *)
        echo "packages.sh: unknown group $1" >&2
        exit 2
        ;;
    esac
}

survey() {
    local group
    missing=()
    for group; do
        look_for "$group"
    done
}

as_root=()
if [[ $(id -u) != 0 ]]; then
    as_root=(sudo)
fi

give_up() {
    cat >&2 <<END
Missing packages: ${missing[*]}
On Debian or Ubuntu, get them with:
    ${as_root[*]:+sudo }apt-get install ${missing[*]}
END
    exit 1
}

action=$1
shift
survey "$@"
if [[ ${#missing[@]} == 0 ]]; then
    exit 0
fi
if [[ $action != install ]] || ! command -v apt-get >/dev/null ||
    ! command -v "${as_root[0]:-apt-get}" >/dev/null; then
    give_up
fi

echo "Installing with apt-get: ${missing[*]}"
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
# One unreachable source should not stop an install that the others can serve.
"${apt[@]}" update || echo "apt-get update failed; trying the lists at hand" >&2
# Debian would start Prometheus on every interface, now and at each boot. The tests run their own.
policy=/usr/sbin/policy-rc.d
brings_prometheus() { [[ " ${missing[*]} " == *" prometheus "* ]]; }
if brings_prometheus && [[ ! -e $policy ]]; then
    trap '"${as_root[@]}" rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install -m 755 /dev/stdin "$policy"
fi
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || give_up
if brings_prometheus; then
    "${as_root[@]}" update-rc.d prometheus disable || true
    if [[ -d /run/systemd/system ]]; then
        "${as_root[@]}" systemctl disable --now prometheus
    fi
fi
survey "$@"
[[ ${#missing[@]} == 0 ]] || give_up
