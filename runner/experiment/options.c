#include "runner/experiment/options.h"

#include "core/array.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

const char *const cairn_device_names[] = {"auto", "cpu", "cuda", NULL};
const char *const cairn_precision_names[] = {"fp32", "tf32", "bf16", "fp16", NULL};
const char *const cairn_monitor_modes[] = {"min", "max", "auto", NULL};

typedef cairn_trainer_config config;

static const cairn_option options[] = {
    CAIRN_INT(config, steps, 100000, 1, CAIRN_MAX_STEPS, "length of the run in optimizer steps"),
    CAIRN_OPTIONAL_INT(config, epochs, 1, CAIRN_MAX_STEPS,
                       "length in epochs; decides unless the command line sets steps"),
    CAIRN_OPTIONAL_INT(config, stop_after, 1, CAIRN_MAX_STEPS, "save and stop after this step, the schedule unchanged"),
    CAIRN_OPTIONAL_INT(config, hold_after, 1, CAIRN_MAX_STEPS,
                       "the step at which the schedule ends, its last rate held; null is the run's last"),
    CAIRN_INT(config, seed, 0, 0, INT_MAX, "every random draw follows from it"),
    CAIRN_ENUM(config, device, CAIRN_DEVICE_AUTO, cairn_device_names,
               "where the model runs; auto takes a GPU if there is one"),
    CAIRN_ENUM(config, precision, CAIRN_PRECISION_FP32, cairn_precision_names,
               "number format of convolutions; weights and losses stay float32"),
    CAIRN_FLOAT(config, loss_scale, 65536, 1, 0x1p64, "what fp16 first multiplies the loss by; an overflow halves it"),
    CAIRN_INT(config, loss_scale_interval, 2000, 1, CAIRN_MAX_STEPS, "steps without an overflow that double the scale"),
    CAIRN_BOOL(config, deterministic, true, "on a GPU, use only algorithms that give the same bits in every run"),
    CAIRN_BOOL(config, cuda_graph, true, "on a GPU, replay a step as one CUDA graph"),
    CAIRN_OPTIONAL_INT(config, micro_batch_size, 1, INT_MAX,
                       "most samples that a rank takes at once; their gradients add up"),
    CAIRN_BOOL(config, recompute, false,
               "keep few activations and compute the rest again; the same bits in less memory"),
    CAIRN_OPTIONAL_STRING(config, memory_limit, "a rank's memory, such as 8GiB: picks recomputation and micro-batches"),
    CAIRN_BOOL(config, invariant, false, "give the same bits on any number of ranks"),
    CAIRN_INT(config, threads, 0, 0, CAIRN_MAX_THREADS,
              "CPU threads of a rank; 0 takes OMP_NUM_THREADS, else its share of the cores"),
    CAIRN_FLOAT(config, clip_grad_norm, 0, 0, DBL_MAX, "limit on the gradients' global L2 norm; 0 is off"),
    CAIRN_STRING(config, logdir, "logs", "the folder that holds runs"),
    CAIRN_OPTIONAL_STRING(config, logdir_name, "the run goes to <logdir>/<logdir_name>#N; null is the model's name"),
    CAIRN_INT(config, log_every, 10, 0, CAIRN_MAX_STEPS, "time between lines of training metrics; 0 is never"),
    CAIRN_INT(config, val_every, 10000, 0, CAIRN_MAX_STEPS, "time between validations; 0 is never"),
    CAIRN_INT(config, save_every, 1000, 0, CAIRN_MAX_STEPS, "time between checkpoints; 0 saves only the last step"),
    CAIRN_FLOAT(config, save_every_minutes, 0, 0, 1e6, "also save once the last checkpoint is this old; 0 is never"),
    CAIRN_ENUM(config, interval, CAIRN_EACH_STEP, cairn_interval_names,
               "what log_every, val_every and save_every count"),
    CAIRN_BOOL(config, val_first, true, "validate before the first step, for a baseline"),
    CAIRN_INT(config, keep_last, 2, 0, CAIRN_MAX_STEPS, "checkpoints kept beside the best; 0 keeps all"),
    CAIRN_OPTIONAL_STRING(config, monitor, "the validation metric that picks best.h5; null is the task's usual one"),
    CAIRN_OPTIONAL_STRING(config, monitor_dataset, "the validation set on which it is taken; null is the first"),
    CAIRN_ENUM(config, monitor_mode, CAIRN_MONITOR_AUTO, cairn_monitor_modes,
               "whether its lowest or highest value is best; auto goes by the metric"),
    CAIRN_OPTIONAL_STRING(config, loadckpt, "starting weights: a .h5, .safetensors or PyTorch file"),
    CAIRN_BOOL(config, strict, true, "whether every key and shape of loadckpt must match the model"),
    CAIRN_STRING_LIST(config, reinit, "modules or patterns that training starts anew, and does not take from loadckpt"),
    CAIRN_STRING_LIST(config, freeze, "parameters left untrained: module names or patterns such as fnet.*"),
    CAIRN_BOOL(config, resume, false, "continue the newest run with the same config, if there is one"),
    {0},
};

static bool check(const void *untyped, cairn_error *error) {
    const config *trainer = untyped;
    if (trainer->invariant && !trainer->deterministic)
        return cairn_refuse(error, "trainer.invariant needs trainer.deterministic=true");
    if (trainer->memory_limit && isnan(cairn_bytes_of_text(trainer->memory_limit)))
        return cairn_refuse(error,
                            "trainer.memory_limit is %s, but must be a size with its unit, such as 8GiB or 500MB",
                            trainer->memory_limit);
    if (!*trainer->logdir)
        return cairn_refuse(error, "trainer.logdir is empty\n  name a folder, such as logs");
    const char *name = trainer->logdir_name;
    if (name && (!*name || *name == '.' || strchr(name, '/')))
        return cairn_refuse(error,
                            "trainer.logdir_name is \"%s\", but must be a name with no / and no dot in front\n"
                            "  folders go into trainer.logdir",
                            name);
    return true;
}

const cairn_component cairn_trainer = {
    .name = "trainer",
    .summary = "The training loop: length, logging, validation and checkpoints",
    .options = options,
    .config_size = sizeof(config),
    .check = check,
};
