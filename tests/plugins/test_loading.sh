#!/usr/bin/env bash
# Which plug-ins are loaded, and how the others are refused.
# shellcheck source=tests/plugins/support.sh
source "${0%/*}/support.sh"

short=(trainer.steps=2 trainer.val_every=0 dataloader.batch_size=1 'dataset.crop=[32,32]' dataset.max_disparity=4)

# usage: refused PATTERN KIND SED_SCRIPT [OVERRIDE...], for a template with a fault
refused() {
    template "$2" faulty "$3"
    exits 2 "$1" run train 'plugins=[libmine.so,libfaulty.so]' model=mine "$2=faulty" "${@:4}"
}

what_is_no_plugin_of_this_cairn_is_refused() {
    exits 2 'no config model/mine.*plugins=\[\./libmine.so]' run train model=mine
    exits 2 'cannot find the plug-in absent.so' run train 'plugins=[absent.so]' model=mine
    exits 2 'cannot load the plug-in mine.c: .*ELF' run train 'plugins=[mine.c]'
    exits 2 'cannot load a plug-in: .*regular file' run train 'plugins=[.]'
    exits 2 'plugins cannot be .*plugins=\[\./libmine.so]' run train plugins=libmine.so model=mine
    refused 'a library, but no plug-in' model '/^CAIRN_PLUGIN/d'
    refused 'built for ABI 0, but .* has ABI [1-9]' model 's/^CAIRN_PLUGIN/#undef CAIRN_ABI\n#define CAIRN_ABI 0\n&/'
    refused 'undefined symbol: nn_absent' model 's/nn_abs(/nn_absent(/; s/^#include.*/&\nnn_tensor *nn_absent(nn_tensor *);/'
}

names_are_plain_and_do_not_clash() {
    refused 'has a model named RAFTStereo, and so has Cairn' model 's/"faulty"/"RAFTStereo"/'
    refused 'has a model named mine, and so has .*/libmine.so' model 's/"faulty"/"mine"/'
    refused '"../up" cannot name a model' model 's|"faulty"|"../up"|'
    exits 0 'mine' run list model 'plugins=[libmine.so,./libmine.so]'
}

a_faulty_component_is_refused() {
    refused 'needs a .record. function' model '/\.record =/d'
    refused 'needs a config_size' model 's/sizeof(model_config)/0/'
    refused 'needs an nn_loss' model '/nn_loss/d'
    refused 'needs an nn_output for each of: disparity' model '/nn_output/d'
    refused 'the output disparity is .*x1, but' model 's/"disparity", disparity/"disparity", x/'
    refused 'lists the score near, but' model 's/\.task = [^,]*/.scores = (const cairn_score_spec[]){{"near", "", true}, {0}}/'
    refused 'needs a CAIRN_OPTIONAL_INT' model 's/\.record =/.classes_option = "width", &/'
    refused 'the names must differ' optimizer 's/return 1;/names[1] = names[0]; return 2;/'
    refused 'has no samples' dataset 's/? 1000/? 0/'
    refused 'needs .double lr.' optimizer '/config, lr,/d'
    refused "faulty cannot update .*must have the weight's shape" optimizer 's/update->weight = \(.*\);/update->weight = nn_sum(\1);/'
    refused 'needs a cairn_warmup' scheduler '/WARMUP_OPTIONS/d'
    [[ ! -e logs ]] || fail "a refused run left a logdir"
}

# usage: stops PATTERN KIND SED_SCRIPT, for a fault that may show only once the run has begun
stops() {
    template "$2" faulty "$3"
    exits 1 "$1" run train 'plugins=[libmine.so,libfaulty.so]' model=mine "$2=faulty" trainer.val_every=0 trainer.logdir=begun
}

a_failure_with_no_message_is_given_one() {
    local no='s/^#include <cairn.h>/&\nstatic bool no() { return false; }/'
    refused 'faulty refuses its options, and gave no reason' model "$no; s/\.options =/.check = no, &/"
    refused 'faulty refuses the batch, and gave no reason' model "$no; s/\.record =/.check_batch = no, &/"
    refused 'cannot open the dataset faulty, which gave no reason' dataset 's/return &self->source/return NULL/'
    stops 'cannot read sample [0-9]+ of faulty, whose .read. gave no reason' dataset 's/if (!left/if (index || !left/'
    stops 'the field valid has no data' dataset 's/return true;/sample->at[3].data = NULL; &/'
    stops 'the scheduler faulty gives the rate -.* for step 1' scheduler 's/return schedule/return -schedule/'
    template model faulty 's/== CAIRN_PREDICT/> CAIRN_PREDICT/'
    printf 'P5 32 32 255 %1024s' '' >blank.pgm
    exits 2 'the field valid, which the data lacks.*no ground truth$' \
        run predict 'plugins=[libfaulty.so]' model=faulty blank.pgm blank.pgm -o blank
}

# usage: for_task TASK INPUT DTYPE, which makes a model that gives every keypoint a partner past the last
for_task() {
    local body="nn_tensor *x = nn_input(recording, \"$2\");
        x = nn_spread(nn_weight(m, \"weight\", CAIRN_SHAPE(1), (cairn_init){0}), nn_shape(x));
        nn_output(recording, \"matches0\", nn_cast(nn_scale_shift(x, 0, 1e9F), $3));
        nn_output(recording, \"matching_scores0\", x);
        nn_loss(recording, nn_sum(x), nn_fill(m.graph, nn_shape(x), 1));"
    template model hollow "s/task_stereo/task_$1/; /nn_cat/,/nn_loss/c ${body//$'\n'/}"
}

every_task_checks_a_models_outputs() {
    local job=('plugins=[libhollow.so]' model=hollow trainer.logdir=begun)
    for_task detection image CAIRN_I32
    exits 2 'each of: boxes, scores, labels, mask_probs, count' run train "${job[@]}" dataset=synthetic_detection
    for_task pose K CAIRN_I32
    exits 2 'each of: TCO_output, TCO_input' run train "${job[@]}" dataset=synthetic_pose
    for_task occupancy cam_101 CAIRN_I32
    exits 2 'each of: occupancy_0' run train "${job[@]}" dataset=synthetic_voxel
    job+=(dataset=synthetic_matching dataset.val_samples=1 dataloader.batch_size=1 trainer.steps=1)
    for_task matching scores0 CAIRN_F32
    exits 2 'the output matches0 is f32 .* must be i32 NxM' run train "${job[@]}"
    for_task matching scores0 CAIRN_I32
    exits 0 'recall 0' run train "${job[@]}"
    exits 0 '' run predict begun/hollow#0 -o matched
}

a_moved_or_changed_plugin_must_be_named_again() {
    exits 0 '' run train 'plugins=[libmine.so]' model=mine "${short[@]}" trainer.steps=4 trainer.stop_after=1 hydra.run.dir=mine
    mv libmine.so libmoved.so
    exits 2 'libmine.so, which is not there.*plugins=\[' run resume mine
    exits 0 '' run resume mine 'plugins=[libmoved.so]' trainer.stop_after=2
    [[ $output != *warning* ]] || fail "a plug-in that only moved drew a warning"
    exits 0 '' run eval mine dataset=synthetic_stereo dataset.val_samples=1
    template model moved 's/"moved"/"mine"/; s/nn_relu/nn_silu/'
    exits 2 'has changed since the run was saved' run resume mine
    exits 0 'warning: a plug-in has changed' run eval mine 'plugins=[libmoved.so]' dataset.val_samples=1
    exits 0 'warning: a plug-in has changed' run resume mine 'plugins=[libmoved.so]' trainer.stop_after=3
    exits 0 'finished' run resume mine
}

# The library leaves a file behind when it is loaded. Its copy has the sender's path, contents and time of writing.
a_run_from_elsewhere_loads_no_code_unasked() {
    mkdir sent
    template model loud 's|^CAIRN_PLUGIN|#include <stdio.h>\n__attribute__((constructor)) static void mark(void) { fclose(fopen("loaded", "w")); }\n&|'
    mv libloud.so sent
    exits 0 '' run train 'plugins=[sent/libloud.so]' model=loud "${short[@]}" trainer.stop_after=1 hydra.run.dir=sent/run
    rm loaded
    cp -a sent received && rm -r sent && mv received sent
    exits 2 'not the very file.*if you trust it' run eval sent/run
    exits 2 'not the very file' run eval sent/run dataset=synthetic_stereo
    exits 2 'not the very file' run export sent/run/checkpoints/*.h5 -o weights.safetensors
    exits 2 'not the very file' run resume sent/run 'plugins=extend_list(libmoved.so)'
    sed -i '/^plugin_stamps/,+1d' sent/run/config.yaml
    exits 2 'not the very file' run resume sent/run
    exits 0 '' run ls sent
    exits 0 '' run completion --line 'run train plugins=[sent/libloud.so] model=loud model.'
    [[ ! -e loaded ]] || fail "the plug-in was loaded"
    exits 0 'finished' run resume sent/run 'plugins=[sent/libloud.so]'
    [[ -e loaded ]] || fail "the plug-in leaves no mark"
}

template model mine
what_is_no_plugin_of_this_cairn_is_refused
names_are_plain_and_do_not_clash
a_faulty_component_is_refused
a_failure_with_no_message_is_given_one
every_task_checks_a_models_outputs
a_moved_or_changed_plugin_must_be_named_again
a_run_from_elsewhere_loads_no_code_unasked
