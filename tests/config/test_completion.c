#include "runner/commands/candidates.h"
#include "tests/config/configs.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *candidates(cairn_test *test, cairn_names words) {
    static const cairn_command *const commands[] = {&cairn_command_train, &cairn_command_config, &cairn_command_list,
                                                    &cairn_command_completion, NULL};
    cairn_names found = cairn_candidates(&test->arena, commands, words);
    return cairn_text_join(&test->arena, found.at, found.count, " ");
}

#define expect_offered(test, want, ...) assert_string_equal(candidates(test, WORDS(__VA_ARGS__)), want)

TEST(commands_and_flags_are_completed) {
    expect_offered(test, "completion config", "co");
    expect_offered(test, "--config-dir --config-name --config-path", "train", "--con");
    expect_offered(test, "all hydra job", "train", "--cfg", "");
    expect_offered(test, "local slurm", "train", "--launcher", "");
    expect_offered(test, "--cfg=job", "train", "--cfg=j");
    expect_offered(test, "train", "train", "-cn", "t");
    expect_offered(test, "optimizer.lr", "config", "--explain", "optimizer.l");
    expect_offered(test, "adam adamw", "list", "optimizer", "ad");
    expect_offered(test, "zsh", "completion", "z");
}

TEST(variants_and_their_parts_are_completed) {
    expect_offered(test, "raftstereonoctx", "list", "model", "raftstereon");
    expect_offered(test, "model=raftstereonoctx", "train", "model=raftstereon");
    expect_offered(test, "model/update=noctx", "train", "model/update=n");
    expect_offered(test, "model.modulation_alg=sigmoid", "train", "model=raftstereodepthbeta",
                   "model.modulation_alg=s");
}

TEST(groups_options_keys_and_values_are_completed) {
    expect_offered(test, "optimizer. optimizer=", "train", "opt");
    expect_offered(test, "~optimizer ~optimizer.", "train", "~opt");
    expect_offered(test, "optimizer=sgd,adam optimizer=sgd,adamw", "train", "optimizer=sgd,a");
    expect_offered(test, "+dataset@val=hdf5", "train", "+dataset@val=hdf");
    expect_offered(test, "model.context_norm=instance", "train", "model.context_norm=i");
    expect_offered(test, "trainer.strict=false trainer.strict=true", "train", "trainer.strict=");
    expect_offered(test, "hydra.sweeper.zip=", "train", "hydra.sweeper.z");
    expect_offered(test, "", "train", "trainer.loadckpt=");
}

TEST(the_words_so_far_decide_what_is_offered) {
    expect_offered(test, "", "train", "optimizer.mom");
    expect_offered(test, "optimizer.momentum=", "train", "optimizer=sgd", "x=1,2", "nonsense", "optimizer.mom");
    expect_offered(test, "optimizer.lr=", "train", "model=absent", "optimizer.l");
    test_write(test, "mine/experiments/zebra.yaml", "");
    expect_offered(test, "experiment=zebra", "train", "-cd", test_path(test, "mine"), "experiment=z");
    expect_offered(test, "", "train", "-cp", test_path(test, "absent"), "opt");
}

/* Its one argument is the program. */
static const char *run_script(cairn_test *test, const char *script) {
    const char *out = test_path(test, "out");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out, O_WRONLY | O_CREAT, 0600);
    pid_t pid;
    int failed =
        posix_spawnp(&pid, "bash", &actions, NULL, (char *[]){"bash", (char *)script, CAIRN_TEST_RUN, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    expect(!failed && waitpid(pid, NULL, 0) == pid);
    return test_read(test, out);
}

TEST(the_bash_script_completes_only_this_program) {
    test_write(test, "try.sh",
               "eval \"$(\"$1\" completion bash)\"\n"
               "try() {\n"
               "    COMP_LINE=\"run $2\" && COMP_POINT=${#COMP_LINE}\n"
               "    _cairn_complete \"$1\" \"$3\" 2>/dev/null && echo \"${COMPREPLY[*]}\"\n"
               "}\n"
               "try \"$1\" 'train optimizer=ad' ad\n"
               "try \"$1\" \"train 'optimizer=sgd' optimizer.mom\" optimizer.mom\n"
               "try \"$1\" 'train $(echo ran >&3) opt' opt 3>&1\n"
               "try /bin/true 'train opt' opt\n");
    assert_string_equal(run_script(test, test_path(test, "try.sh")), "adam adamw\noptimizer.momentum=\n\n\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(commands_and_flags_are_completed),
        TEST_CASE(variants_and_their_parts_are_completed),
        TEST_CASE(groups_options_keys_and_values_are_completed),
        TEST_CASE(the_words_so_far_decide_what_is_offered),
        TEST_CASE(the_bash_script_completes_only_this_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
