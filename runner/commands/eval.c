#include "runner/commands/job.h"
#include "runner/config/text.h"
#include "runner/evaluate/results.h"
#include "runner/evaluate/validate.h"
#include "runner/logdir/logdir.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

enum { DEFAULT_WORST = 4, MAX_WORST = 1000 };

typedef struct {
    cairn_job *job;
    cairn_learner learner;
    int worst_count;
    const char *folder; /* for the files; NULL for none */
    cairn_text summary; /* of the sets so far */
    cairn_scores shown; /* each score that one of those has */
    FILE *text;         /* gets the summary: stdout, unless JSON goes there */
} evaluation;

static bool read_flags(evaluation *self, cairn_error *error) {
    const cairn_call *call = self->job->call;
    const char *worst = cairn_call_flag(call, "--worst"), *out = cairn_call_flag(call, "--output");
    int64_t count = worst ? cairn_logdir_number(worst, "", "") : DEFAULT_WORST;
    if (count < 0 || count > MAX_WORST)
        return cairn_refuse(error, "--worst takes a number from 0 to %d, not %s", MAX_WORST, worst);
    if (out && (!*out || cairn_is_file(out)))
        return cairn_refuse(error, "-o %s must be a folder", out);
    if (out && cairn_is_logdir(out))
        return cairn_refuse(error, "-o %s would overwrite that run's " CAIRN_RESULTS_FILE "\n  choose another folder",
                            out);
    self->worst_count = (int)count;
    self->folder = out;
    self->text = cairn_call_flag(call, "--json") ? stderr : stdout;
    return true;
}

/* The logdir that holds the checkpoint, as its best or among its others; NULL if there is none. */
static const char *logdir_of(const cairn_job *job) {
    char *folder = job->checkpoint ? cairn_arena_printf(job->call->arena, "%s", job->checkpoint) : NULL;
    for (int depth = 0; folder && depth < 2; depth++) {
        folder = dirname(folder);
        if (cairn_is_logdir(folder))
            return folder;
    }
    return NULL;
}

/* Each evaluation of a run gets a new folder. Someone else's run can be evaluated without one. */
static const char *claim_folder(const cairn_job *job) {
    const char *logdir = logdir_of(job);
    for (int number = 0; logdir; number++) {
        const char *folder = cairn_arena_printf(job->call->arena, "%s/eval-%d", logdir, number);
        if (!mkdir(folder, ACCESSPERMS))
            return folder;
        if (errno != EEXIST) {
            fprintf(stderr, "warning: cannot make %s: %s\n", folder, strerror(errno));
            break;
        }
    }
    return NULL;
}

static void add_to_summary(evaluation *self, const char *text) {
    fputs(text, self->text);
    cairn_text_add(self->job->call->arena, &self->summary, text);
}

static bool report(evaluation *self, const cairn_validation *done, const cairn_val_metrics *metrics,
                   cairn_error *error) {
    const cairn_job *job = self->job;
    cairn_arena *arena = job->call->arena;
    if (!self->summary.length && !self->folder)
        self->folder = claim_folder(job);
    if (self->text != stdout)
        cairn_json_print_line(cairn_val_line(metrics), stdout);
    for (int i = 0; i < metrics->scores.count; i++)
        if (!cairn_scores_find(&self->shown, metrics->scores.at[i].name))
            self->shown.at[self->shown.count++] = metrics->scores.at[i];
    const char *weights = cairn_job_weights(job);
    add_to_summary(self, cairn_result_text(arena, &job->experiment, done->set, metrics));
    add_to_summary(self, cairn_result_note(arena, "weights:", weights ? weights : "untrained"));
    add_to_summary(self, cairn_result_note(arena, "worst:", cairn_samples_worst_text(done->samples, arena)));
    add_to_summary(self, "\n");
    return !self->folder ||
           (cairn_make_folders(self->folder, error) &&
            cairn_samples_write(done->samples, cairn_logdir_join(arena, self->folder, done->set->label), error));
}

static bool evaluate_set(evaluation *self, const cairn_source *set, cairn_error *error) {
    const cairn_experiment *experiment = &self->job->experiment;
    cairn_samples samples = {
        .task = experiment->model->task, .worst_count = self->worst_count, .classes = set->classes};
    cairn_validation request = {.set = set, .step = self->job->step, .samples = &samples};
    cairn_val_metrics metrics;
    bool ok = cairn_validate(&self->learner, &request, &metrics, error) &&
              cairn_group_agree(experiment->group,
                                !cairn_leads(experiment->group) || report(self, &request, &metrics, error), error);
    cairn_samples_free(&samples);
    return ok;
}

static bool finish(evaluation *self, cairn_error *error) {
    cairn_arena *arena = self->job->call->arena;
    add_to_summary(self, cairn_results_legend(arena, self->job->experiment.model->task, &self->shown));
    fflush(self->text);
    if (!self->folder) {
        fputs("add -o FOLDER for each sample's scores and pictures of the worst\n", stderr);
        return true;
    }
    if (!cairn_write_file(cairn_logdir_join(arena, self->folder, CAIRN_RESULTS_FILE), self->summary.data,
                          self->summary.length, error))
        return false;
    fprintf(stderr, "wrote the results to %s\n", self->folder);
    return true;
}

static bool evaluate(cairn_job *job, cairn_error *error) {
    cairn_group *group = job->experiment.group;
    evaluation self = {.job = job};
    cairn_source_list sets = {0};
    bool ok = read_flags(&self, error) && cairn_experiment_open_val(&job->experiment, &sets, error);
    ok = cairn_group_agree(group, ok, error) && ok && cairn_job_predictor(job, sets, &self.learner, error);
    for (int i = 0; ok && i < sets.count; i++)
        ok = evaluate_set(&self, sets.at[i], error);
    ok = ok && (!cairn_leads(group) || finish(&self, error));
    cairn_learner_free(&self.learner);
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
                                  {"--output", "-o", "FOLDER",
                                   "for the summary, each sample's scores and the pictures (default: LOGDIR/eval-N)"},
                                  {"--worst", NULL, "N",
                                   "how many of each set's worst samples to name and draw (default: 4)"},
                                  CAIRN_JOB_FLAGS,
                                  {0}},
    .run = start,
};
