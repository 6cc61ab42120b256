#include "runner/commands/job.h"
#include "runner/train/validate.h"

static void print_metrics(const cairn_call *call, const cairn_val_metrics *metrics) {
    if (cairn_call_flag(call, "--json"))
        cairn_json_print_line(cairn_val_line(metrics), stdout);
    else
        puts(cairn_val_text(call->arena, metrics));
}

static bool evaluate(cairn_job *job, cairn_error *error) {
    cairn_group *group = job->experiment.group;
    cairn_source_list sets;
    cairn_learner learner = {0};
    bool ok = cairn_group_agree(group, cairn_experiment_open_val(&job->experiment, &sets, error), error) &&
              cairn_job_predictor(job, sets, &learner, error);
    for (int i = 0; ok && i < sets.count; i++) {
        cairn_val_metrics metrics;
        ok = cairn_validate(&learner, sets.at[i], job->step, NULL, &metrics, error);
        if (ok && cairn_leads(group))
            print_metrics(job->call, &metrics);
    }
    cairn_learner_free(&learner);
    cairn_sources_close(sets);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    cairn_job job = {.call = call};
    return cairn_job_sort_words(&job, 1, error) && cairn_job_take_run(&job, false, error) &&
           cairn_job_run(&job, evaluate, error);
}

const cairn_command cairn_command_eval = {
    .name = "eval",
    .usage = "[RUN] [OVERRIDE...]",
    .summary = "Print a model's metrics on each validation set",
    .details = "RUN is a logdir (its best checkpoint, else its latest) or a checkpoint file, and its config applies.\n"
               "Without one, trainer.loadckpt gives the weights.\n"
               "  run eval 'logs/raftstereo#0' dataset=kitti2015 dataset.root=DIR\n",
    .flags = (const cairn_flag[]){{"--json", NULL, NULL, "print a val line of metrics.jsonl for each set"},
                                  CAIRN_JOB_FLAGS,
                                  {0}},
    .run = start,
};
