#!/usr/bin/env bash
# The example plug-in gets from Cairn all that a built-in model does.
# shellcheck source=tests/plugins/support.sh
source "${0%/*}/support.sh"

example=$root/examples/classifier
compile classifier "$example/classifier.c"
"${CC:-cc}" "$example/draw_shapes.c" -o draw_shapes -lm
./draw_shapes shapes
job=('plugins=[libclassifier.so]' model=classifier dataset.root=shapes dataloader.batch_size=16 optimizer.lr=1e-2
    trainer.threads=1 dataloader.workers=1)

it_is_short() {
    holds "$(wc -l <"$example/classifier.c") < 100"
}

its_accuracy_rises() {
    exits 0 '' run train "${job[@]}" scheduler=cosine trainer.steps=250 hydra.run.dir=learnt
    holds "$(first_metric learnt val accuracy) < 0.4"
    holds "$(metric learnt val accuracy) > 0.8 && $(metric learnt train accuracy) > 0.7"
    exits 0 'monitor_mode: max' cat learnt/config.yaml
}

it_learns_on_two_ranks_and_resumes_exactly_from_another_folder() {
    local short=("${job[@]}" dist.nproc=2 trainer.steps=16 trainer.log_every=1 model.classes=10)
    exits 0 '2 ranks' run train "${short[@]}" hydra.run.dir=whole
    holds "$(metric whole train loss) < 0.75 * $(first_metric whole train loss)"
    exits 0 '' run train "${short[@]}" hydra.run.dir=halves trainer.stop_after=8
    exits 0 'resuming after step 8' env -C shapes "$program" resume ../halves
    exits 0 '' run diff whole halves
}

it_sweeps() {
    exits 0 '' run train -m "${job[@]}" model.width=4,8 trainer.steps=2 trainer.stop_after=1 hydra.sweep.dir=sweep
    exits 0 '' env -C shapes "$program" resume ../sweep
    exits 0 '0,finished,2,4,accuracy.*1,finished,2,8,accuracy' cat sweep/summary.csv
}

it_evaluates_predicts_and_exports_without_its_name() {
    exits 0 'accuracy.*worst: +1. [0-9]+_[a-z]+_[0-9]+ \(accuracy' run eval learnt
    mv shapes moved
    exits 0 '' run predict learnt moved/val/ring/ring_0.ppm -o out
    holds "$(stat -c %s out/probabilities/ring_0.npy) == 128 + 5 * 4"
    exits 0 '' run export learnt -o weights.safetensors
    exits 0 'stages.2.norm.running_var' grep -ao 'stages[a-z0-9._]*' weights.safetensors
    exits 0 '"parameters":24133' run plan "${job[@]}" model.classes=5 --json
    mv moved shapes
}

its_options_are_checked_and_listed() {
    exits 2 'did you mean model.width' run train "${job[@]}" model.widht=8
    exits 2 'model.width cannot be 0' run train "${job[@]}" model.width=0
    exits 2 'model.classes is 3, but there are 4 classes' run train "${job[@]}" model.classes=3
    exits 2 'did you mean accuracy' run train "${job[@]}" trainer.monitor=acuracy
    exits 2 'did you mean model=classifier' run train "${job[0]}" model=clasifier
    exits 2 'dataset.root has no value' run train "${job[@]:0:2}"
    exits 2 'reads the field image, which the data lacks' run train "${job[@]:0:2}" dataset=synthetic_stereo model.classes=5
    exits 2 'lacks fields that a model for stereo needs' run train "${job[@]}" model=raftstereo dataset=image_folder
    exits 0 'model.width=16' run list model classifier "${job[0]}"
    exits 0 'image_folder +A folder' run list "${job[0]}"
    [[ ! -e logs ]] || fail "a refused run left a logdir"
}

a_file_of_the_user_may_name_it() {
    mkdir -p mine/{model,experiment}
    printf '%s\n' '# @package _global_' 'defaults: [{override /model: wide}]' 'plugins: [libclassifier.so]' \
        >mine/experiment/shapes.yaml
    printf '%s\n' '# @package _global_' 'defaults: [classifier]' 'model: {width: 32}' >mine/model/wide.yaml
    exits 0 'image_folder.*classes: null.*width: 32' run config -cd mine experiment=shapes
}

it_is_short
its_accuracy_rises
it_learns_on_two_ranks_and_resumes_exactly_from_another_folder
it_sweeps
it_evaluates_predicts_and_exports_without_its_name
its_options_are_checked_and_listed
a_file_of_the_user_may_name_it
