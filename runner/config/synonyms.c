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
