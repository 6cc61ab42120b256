#!/usr/bin/env bash
# Installs and packs a finished build, and uses the results as their users would. It compiles no part of Cairn.
# usage: check_install.sh BUILD
set -euo pipefail

build=$(realpath -- "$1")
source_dir=$(realpath -- "${BASH_SOURCE[0]%/*}/../..")
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"
export CUDA_VISIBLE_DEVICES=''
unset OMP_WAIT_POLICY GOMP_SPINCOUNT

prefix="$scratch/moved prefix"
one_step=(model=raftstereo trainer.steps=1 trainer.val_every=0 model.train_iters=1)

fail() {
    printf 'line %s: %s\n' "${BASH_LINENO[-3]}" "$1" >&2
    exit 1
}

# usage: expect PATTERN COMMAND...
expect() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2} failed:"$'\n'"$output"
    [[ $output =~ $1 ]] || fail "expected \"$1\" in:"$'\n'"$output"
}

quietly() {
    expect '' "$@"
}

refused() {
    local status=0
    "$@" || status=$?
    ((status == 2))
}

the_installed_files_can_move_and_name_no_checkout() {
    quietly env DESTDIR="$scratch/staged" cmake --install "$build" --prefix /opt/cairn
    mv staged/opt/cairn "$prefix"
    PATH=$prefix/bin:$PATH
    [[ -z $(find staged ! -type d) ]] || fail "files were installed outside the prefix"
    [[ -z $(find "$prefix" -xtype l -o -lname '/*') ]] || fail "a link is broken or absolute"
    ! grep -rlF -- "$source_dir/" "$prefix" || fail "these hold the checkout's path"
    expect "$prefix/share/cairn/configs/model/absent.yaml" refused cairn config model=absent
    expect 'finished 1 step' cairn train "${one_step[@]}"
    expect 'scheduler' run config experiment=raftstereo_sceneflow
}

the_program_goes_by_the_name_that_it_was_called_by() {
    expect $'^cairn [0-9.]+\nback ends: cpu' run --version
    expect 'usage: cairn COMMAND.*  cairn train model' cairn --help
    expect 'usage: cairn resume.*a run or a sweep.*  cairn resume ' cairn resume --help
    expect 'did you mean .cairn train' refused cairn trian
    expect 'did you mean .run train' refused run trian
}

openmp_waits_as_under_the_checkouts_launcher() {
    expect "GOMP_SPINCOUNT = '1000'" env OMP_DISPLAY_ENV=verbose cairn --version
    expect "GOMP_SPINCOUNT = '7'" env OMP_DISPLAY_ENV=verbose GOMP_SPINCOUNT=7 cairn --version
    expect "GOMP_SPINCOUNT = '0'" env OMP_DISPLAY_ENV=verbose OMP_WAIT_POLICY=passive cairn --version
}

# shellcheck disable=SC2016 # the inner shell expands them
complete_in_bash() {
    bash -c 'source "$1"; COMP_LINE="$2 train optimizer=sg" COMP_POINT=99; _cairn_complete "$2" sg; echo "[${COMPREPLY[*]}]"' \
        bash "$prefix/share/bash-completion/completions/run" "$1"
}

tab_completes_and_the_man_page_has_every_command() {
    expect '\[sgd]' complete_in_bash cairn
    expect '\[sgd]' complete_in_bash run
    expect '\[]' complete_in_bash true
    local command
    for command in $(cairn completion --line 'cairn '); do
        [[ $command == -* ]] || quietly grep -F "\&cairn $command " "$prefix/share/man/man1/run.1"
    done
}

cmake_and_pkg_config_find_the_library() {
    quietly cmake -S "$source_dir/tests/install/client" -B client -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    expect 'back ends' ninja -C client
    expect linked client/client

    local folder flags
    ln -s "$prefix" plain # pkg-config leaves the quoting of a space to its caller
    folder=$(echo "$scratch"/plain/lib*/pkgconfig)
    read -ra flags < <(PKG_CONFIG_PATH=$folder pkg-config --cflags --libs cairn)
    quietly cc "$source_dir/tests/install/client/client.c" "${flags[@]}" -o plain_client
    expect linked env LD_LIBRARY_PATH="$folder/.." ./plain_client
}

plugins_build_against_it_and_train() {
    quietly cmake -S "$source_dir/examples/classifier" -B classifier -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    quietly ninja -C classifier
    quietly classifier/draw_shapes shapes
    local job=('plugins=[classifier/libclassifier.so]' model=classifier dataset.root=shapes dataloader.batch_size=16
        optimizer.lr=1e-2 scheduler=cosine trainer.threads=1)
    expect '2 ranks' cairn train "${job[@]}" dist.nproc=2 trainer.steps=300 trainer.stop_after=20 hydra.run.dir=ranks
    expect 'resuming after step 20.*best accuracy: (0\.[89]|1 )' cairn resume ranks dist.nproc=1
    quietly cairn train -m "${job[@]}" model.width=4,8 trainer.steps=2 hydra.sweep.dir=sweep
    expect '0,finished,2,4,accuracy.*1,finished,2,8,accuracy' cat sweep/summary.csv

    local kind commands
    for kind in model dataset optimizer scheduler; do
        commands=$(cairn new $kind my_$kind 2>/dev/null)
        expect 'finished 1 step' eval "${commands/%steps=50/steps=1 trainer.val_every=0 dataloader.batch_size=1}"
    done
}

the_package_needs_what_it_links_and_nothing_of_cuda() {
    quietly cpack --config "$build/CPackConfig.cmake" -B package
    local depends name
    depends=$(dpkg-deb --field package/*.deb Depends)
    for name in libc6 libgomp1 libdnnl libgloo libhdf5 libyaml libcjson libpng; do
        [[ $depends == *$name* ]] || fail "the package does not depend on $name: $depends"
    done
    [[ $depends != *@(cuda|cudnn|cublas|nccl|nvidia|-dev)* ]] || fail "the package depends on too much: $depends"
    dpkg-deb --extract package/*.deb unpacked
    expect raftstereo unpacked/usr/bin/cairn config
    quietly ls unpacked/usr/{bin/run,include/cairn.h,share/{man/man1/cairn.1,zsh/vendor-completions/_cairn}}
    [[ ! -f $build/libcairn_cuda.so ]] || quietly ls unpacked/usr/lib*/cairn/libcairn_cuda.so
}

# Only the parent's own file is compiled, and those that stand in for the libraries that a build may leave out.
another_project_includes_cairn_and_keeps_its_settings() {
    quietly cmake -S "$source_dir/tests/install/parent" -B parent -G Ninja -DCAIRN_SOURCE="$source_dir" \
        -DCAIRN_CUDA=OFF -DCAIRN_WERROR=ON -DCAIRN_WITHOUT=gloo,libcsv,vlfeat
    expect 'Total Tests: 0' ctest --test-dir parent -N
    quietly cmake --install parent --prefix nothing
    [[ ! -e nothing ]] || fail "the parent installs Cairn's files"
    local objects
    mapfile -t objects < <(ninja -C parent -t targets all | grep -oE '^[^:]*/without/[a-z]+\.c\.o')
    ((${#objects[@]} == 3)) || fail "the build lacks a stand-in"
    quietly ninja -C parent "${objects[@]}"
    quietly ninja -C parent "$(ninja -C parent -t targets all | grep -oE '^[^:]*/client\.c\.o')"
    quietly diff <(functions_of "${objects[@]/#/parent/}") \
        <(functions_of "$build"/CMakeFiles/cairn_objects.dir/{runner/dist/gloo.cpp,formats/csv.c,datasets/matching/sift.c}.o)
}

functions_of() {
    nm --defined-only --extern-only --just-symbols "$@" | grep '^cairn_' | sort
}

the_installed_files_can_move_and_name_no_checkout
the_program_goes_by_the_name_that_it_was_called_by
openmp_waits_as_under_the_checkouts_launcher
tab_completes_and_the_man_page_has_every_command
cmake_and_pkg_config_find_the_library
plugins_build_against_it_and_train
the_package_needs_what_it_links_and_nothing_of_cuda
another_project_includes_cairn_and_keeps_its_settings
echo "Cairn installs, moves, packs and serves other projects"
