#!/usr/bin/env bash
# Installs the Debian packages that are missing for a purpose. If it may not, it prints what to install and fails.
# usage: packages.sh run|tests|deb|pack|ci
set -euo pipefail

# Each name exists on Debian 12 and on Ubuntu.
wanted=(gcc g++ libc6-dev make cmake ninja-build pkg-config
    libyaml-dev libcjson-dev libcsv-dev libhdf5-dev libxxhash-dev libdnnl-dev libgloo-dev
    libpng-dev libjpeg-dev libdeflate-dev libexif-dev libvlfeat-dev libminizip-dev)
[[ $1 == @(run|deb) ]] || wanted+=(libcmocka-dev)
[[ $1 != @(deb|ci) ]] || wanted+=(dpkg-dev file)
[[ $1 != pack ]] || wanted+=(patchelf)
[[ $1 != ci ]] || wanted+=(clang-format clang-tidy libomp-dev shellcheck git python3-venv python3-h5py python3-numpy
    clang libclang-rt-dev hdf5-tools iproute2)

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    printf 'error: something that Cairn needs is missing, and this system has no apt\n' >&2
    printf '  install its equivalents of these Debian packages: %s\n' "${wanted[*]}" >&2
    printf '  docs/install.md names them for Fedora, Arch and conda\n' >&2
    exit 1
fi

missing=()
for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null) == *"ok installed"* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

leave_to_the_user() {
    printf 'error: %s\n  run: sudo apt-get update && sudo apt-get install -y %s\n' "$1" "${missing[*]}" >&2
    printf '  without root, use a conda environment, as docs/install.md describes\n' >&2
    exit 1
}

may_sudo() {
    command -v sudo >/dev/null || return
    # It asks for a password only where someone can answer.
    sudo -n true 2>/dev/null || { [[ -t 2 ]] && sudo -p "password for %p, to install ${missing[*]}: " true; }
}

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if [[ $(id -u) != 0 ]]; then
    may_sudo || leave_to_the_user "Cairn needs packages that you have no right to install"
    apt=(sudo "${apt[@]}")
fi

echo "installing ${missing[*]}" >&2
"${apt[@]}" update >&2 || true # one unreachable source need not stop the others from serving
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
    leave_to_the_user "the packages could not be installed"
