#include "runner/config/synonyms.h"

#include <fnmatch.h>

/* The first pattern that matches decides. */
static const struct synonym {
    const char *pattern, *advice;
} synonyms[] = {
    {"dataloader/ds_dataloader", "use dataset=drivingstereo_voxel dataset.root=DIR"},
    {"dataloader/kitti_dataloader", "use dataset=kitti_voxel dataset.root=DIR"},
    {"dataloader/dataset", "use dataset=NAME; `run list dataset` shows the choices"},
    {"dataloader.dataset.*filepath", "use dataset.root"},
    {"dataloader.dataset.train_dataset.list_filename", "use dataset.train_list"},
    {"dataloader.dataset.test_dataset.list_filename", "use dataset.test_list"},
    {"dataloader.dataset.*", "a dataset's options lie under dataset; `run config -p dataset` shows them"},
    {"dataloader.resize_shape", "use dataset.resize_shape"},
    {"dataloader.roi", "use model.roi_scale"},
    {"dataloader.vox", "use model.voxel_sizes"},
    {"trainer.lr_scheduler", "use scheduler=cosine, onecycle or constant; `run list scheduler` shows their options"},
    {"trainer.summary_freq", "use trainer.log_every"},
    {"trainer.save_freq", "use trainer.save_every, which counts steps unless trainer.interval=epoch"},
    {"trainer.vis_log_freq", "leave it out: pictures are drawn at each validation"},
    {"ckpt_path", "use trainer.loadckpt"},
    {"dist.port", "leave it out: dist.nproc=N starts ranks, and they need no port to be chosen"},
    {"use_wandb", "leave it out: docs/report.md tells how to upload the event files"},
    {"trainer.gpus", "use dist.nproc=N for N GPUs; CUDA_VISIBLE_DEVICES chooses which"},
    {"trainer.devices", "use dist.nproc=N for N GPUs, and trainer.device=cpu for none"},
    {"trainer.accumulate_grad_batches", "use trainer.micro_batch_size; dataloader.batch_size is the whole batch"},
    {"*learning_rate", "use optimizer.lr"},
    {"scheduler/none", "use scheduler=constant"},
    {"run test", "did you mean `run eval`?"},
    {"run validate", "did you mean `run eval`?"},
    {"run infer*", "did you mean `run predict`?"},
    {"run demo", "did you mean `run predict`?"},
    {"run fit", "did you mean `run train`?"},
    {"run sweep", "a sweep is `run train -m key=a,b`"},
    {"run multirun", "a sweep is `run train -m key=a,b`"},
    {"run version", "did you mean `run --version`?"},
    {"--info", "`run config --explain KEY` tells what set a key, and `run list` shows the groups"},
    {"--hydra-help", "docs/config.md has a table for those who come from Hydra"},
    {"--shell-completion", "use `run completion bash` or `run completion zsh`"},
    {"-sc", "use `run completion bash` or `run completion zsh`"},
    {"--resume", "use `run resume [LOGDIR]`, or trainer.resume=true"},
    {"--config", "-cp DIR -cn NAME composes DIR/NAME.yaml"},
    {0},
};

bool cairn_advise_synonym(const char *name, cairn_error *error) {
    const struct synonym *known = synonyms;
    while (known->pattern && fnmatch(known->pattern, name, 0) != 0)
        known++;
    if (known->pattern)
        cairn_error_advise(error, "%s", known->advice);
    return known->pattern;
}
