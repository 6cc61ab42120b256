#!/usr/bin/env bash
# Packs what gpu_check.sh needs on an offline GPU machine into build/gpu-pack: the C libraries with their headers,
# pkg-config, and the references of ../shared. It takes the libraries from Debian's packages.
# usage: gpu_pack.sh
set -euo pipefail
shopt -s inherit_errexit
cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

# Debian's package, the library, and its name for pkg-config if the build asks for one.
libraries=(
    "libyaml-dev yaml yaml-0.1"
    "libcjson-dev cjson libcjson"
    "libhdf5-dev hdf5 hdf5"
    "libcmocka-dev cmocka cmocka"
    "libxxhash-dev xxhash libxxhash"
    "libminizip-dev minizip minizip"
    "libcsv-dev csv"
    "libdnnl-dev dnnl"
    "libgloo-dev gloo"
    "libvlfeat-dev vl"
    "libpng-dev png"
    "zlib1g-dev z"
    "libjpeg62-turbo-dev jpeg"
    "libdeflate-dev deflate libdeflate"
    "libexif-dev exif libexif"
)
# glibc and the compiler's run-time libraries must be the other machine's own.
left_out='^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s|gomp))\.so'
limit_mib=50
pack=build/gpu-pack

fail() {
    echo "error: $1" >&2
    exit 1
}

copy_headers() {
    local header
    dpkg-query -L "$1" | grep '^/usr/include/.*\.h$' | while read -r header; do
        header=${header#/usr/include/}
        install -D -m 644 "/usr/include/$header" "$prefix/include/${header#"$multiarch"/}"
    done
}

# Each copy names its own folder for what it needs. LD_LIBRARY_PATH would also reach Python, which has its own HDF5.
copy_with_dependencies() {
    local name path
    install -D "$1" "$prefix/$2"
    while read -r name _ path _; do
        [[ $name =~ $left_out || -e $prefix/lib/$name ]] || install -D "$path" "$prefix/lib/$name"
    done < <(ldd "$1" | grep ' => ')
}

copy_library() {
    local link soname
    link=$(dpkg-query -L "$1" | grep "/lib$2\.so$" | head -n 1)
    soname=$(patchelf --print-soname "$link")
    copy_with_dependencies "$link" "lib/$soname"
    ln -s "$soname" "$prefix/lib/lib$2.so"
}

describe_for_pkg_config() {
    local flags
    flags=$(pkg-config --cflags --keep-system-cflags "$2")
    mkdir -p "$prefix/lib/pkgconfig"
    cat >"$prefix/lib/pkgconfig/$2.pc" <<EOF
prefix=\${pcfiledir}/../..
Name: $2
Description: lib$1
Version: $(pkg-config --modversion "$2")
Cflags: -I\${prefix}/include ${flags//-I\/usr/-I\$\{prefix\}}
Libs: -L\${prefix}/lib -l$1
EOF
}

gather() {
    local row package library module
    for row in "${libraries[@]}"; do
        read -r package library module <<<"$row"
        copy_headers "$package"
        copy_library "$package" "$library"
        [[ -z $module ]] || describe_for_pkg_config "$library" "$module"
    done
    copy_with_dependencies "$(command -v pkg-config)" bin/pkg-config
    # shellcheck disable=SC2016 # the loader expands it
    find "$prefix"/{bin,lib} -maxdepth 1 -type f -exec patchelf --set-rpath '$ORIGIN/../lib' {} +
    mkdir "$prefix/shared"
    cp -rL --no-preserve=mode ../shared/{parity,peer} "$prefix/shared"
}

# Finds out here, and not on the GPU machine, that the build has gained a library.
expect_complete() {
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig PKG_CONFIG_PATH='' cmake -S . -B "$scratch/try" -G Ninja -DCAIRN_CUDA=OFF \
        -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH="$prefix" \
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY >/dev/null ||
        fail "the build needs more than the pack holds; add it to the list in scripts/gpu_pack.sh"
}

newest_glibc_needed() {
    find "$prefix"/{bin,lib} -maxdepth 1 -type f -exec readelf --version-info {} + |
        grep -oP 'Name: GLIBC_\K[0-9.]+' | sort -V | tail -n 1
}

(($# == 0)) || { echo "usage: gpu_pack.sh" >&2 && exit 2; }
[[ -d ../shared/parity && -d ../shared/peer ]] || fail "the references, ../shared/parity and ../shared/peer, are missing"
scripts/packages.sh pack
multiarch=$(gcc -print-multiarch)
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
prefix=$scratch/prefix

gather
expect_complete
# gzip, since a bare machine may have no other decompressor.
tar -C "$prefix" -czf "$scratch/pack.tar.gz" .
bytes=$(stat -c %s "$scratch/pack.tar.gz")
((bytes < limit_mib << 20)) || fail "the pack would take $((bytes >> 20)) MiB, and must stay under $limit_mib"
install -D -m 644 "$scratch/pack.tar.gz" $pack/pack.tar.gz
echo "$pack: $(numfmt --to=iec-i --suffix=B "$bytes"), for $(uname -m) with glibc $(newest_glibc_needed) or later"
