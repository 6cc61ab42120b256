#!/usr/bin/env bash
# `run new` writes plug-ins that build and train.
# shellcheck source=tests/plugins/support.sh
source "${0%/*}/support.sh"

the_printed_commands_build_and_train() {
    local commands
    commands=$(run new model mine 2>/dev/null)
    exits 0 'finished 2 steps' eval "${commands/%steps=50/steps=2 trainer.val_every=0}"
}

the_four_kinds_train_together_and_resume_exactly() {
    local kind
    for kind in dataset optimizer scheduler; do
        exits 0 '' run new $kind my_$kind
        compile my_$kind my_$kind/my_$kind.c
    done
    local job=('plugins=[mine/build/libmine.so,libmy_dataset.so,libmy_optimizer.so,libmy_scheduler.so]' model=mine
        dataset=my_dataset optimizer=my_optimizer scheduler=my_scheduler model.width=8 optimizer.lr=3e-3
        trainer.steps=20 trainer.log_every=1 dist.nproc=2 trainer.threads=1)
    exits 0 '' run train "${job[@]}" hydra.run.dir=whole
    holds "$(metric whole val epe) < $(first_metric whole val epe) * 0.8"
    holds "($(metric whole train lr) / (3e-3 / 20) - 1) ^ 2 < 1e-12"
    exits 0 '' run train "${job[@]}" hydra.run.dir=halves trainer.stop_after=10
    exits 0 '' run resume halves
    exits 0 '' run diff whole halves
}

nothing_is_overwritten_and_bad_names_are_refused() {
    local before name
    before=$(ls -lR)
    exits 2 'exists already' run new dataset mine
    exits 2 'Cairn has model=raftstereo already' run new model RAFTStereo
    exits 2 'did you mean optimizer' run new optimiser fast
    exits 2 'takes a kind and a name' run new model
    for name in '' ../up a/b 'two words' 3d my-model Null 'a"b' é; do
        exits 2 'cannot name a model' run new model "$name"
    done
    [[ $(ls -lR) == "$before" ]] || fail "a refused command wrote something"
}

the_printed_commands_build_and_train
the_four_kinds_train_together_and_resume_exactly
nothing_is_overwritten_and_bad_names_are_refused
