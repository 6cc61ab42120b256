/* What the launchers' environments mean. */
#include "tests/support/test.h"

#include "runner/dist/world.h"

#include <unistd.h>

static bool try_read(cairn_test *test, const char *variables, cairn_world *world) {
    char *text = cairn_arena_printf(&test->arena, "%s", variables), **before = environ;
    char **list = CAIRN_NEW(&test->arena, char *, strlen(text) + 1);
    for (int i = 0; text; i++)
        list[i] = strsep(&text, " ");
    environ = list;
    bool ok = cairn_world_read(&test->arena, world, &test->error);
    environ = before;
    return ok;
}

static cairn_world read_from(cairn_test *test, const char *variables) {
    cairn_world world;
    expect_ok(test, try_read(test, variables, &world));
    return world;
}

/* "LAUNCHER RANK/SIZE LOCAL_RANK/LOCAL_SIZE HOST..." */
static void expect_world(cairn_test *test, const char *variables, const char *wanted) {
    cairn_world w = read_from(test, variables);
    const char *text = cairn_arena_printf(&test->arena, "%s %d/%d %d/%d", w.launcher ? w.launcher : "none", w.rank,
                                          w.size, w.local_rank, w.local_size);
    for (int i = 0; i < w.hosts.count; i++)
        text = cairn_arena_printf(&test->arena, "%s %s", text, w.hosts.at[i]);
    assert_string_equal(text, wanted);
}

#define TORCHRUN "RANK=3 WORLD_SIZE=4 "
#define OPEN_MPI "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_RANK=0 "
#define SRUN "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_LOCALID=1 "

TEST(ranks_on_one_machine_need_no_network) {
    expect_world(test, TORCHRUN "LOCAL_RANK=3 LOCAL_WORLD_SIZE=4 MASTER_ADDR=node1", "torchrun 3/4 3/4");
    expect_world(test, TORCHRUN "LOCAL_RANK=3 MASTER_ADDR=127.0.0.1", "torchrun 3/4 3/0");
    expect_world(test, TORCHRUN "MASTER_ADDR=localhost", "torchrun 3/4 -1/0");
    expect_world(test, OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=2", "mpirun 1/2 0/2");
    expect_world(test, "PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2", "mpirun 1/2 1/2");
    expect_world(test, SRUN "SLURM_STEP_NUM_NODES=1 SLURM_STEP_NODELIST=node1", "srun 5/8 1/0");
}

TEST(each_launcher_tells_where_rank_0_is) {
    expect_world(test, TORCHRUN "LOCAL_RANK=1 LOCAL_WORLD_SIZE=2 MASTER_ADDR=node1", "torchrun 3/4 1/2 node1");
    expect_world(test, OPEN_MPI "OMPI_MCA_orte_hnp_uri=7.0;tcp://192.0.2.1,192.0.2.9:4000",
                 "mpirun 1/2 0/0 192.0.2.1 192.0.2.9");
    expect_world(test, SRUN "SLURM_STEP_NODELIST=a,b", "srun 5/8 1/0 a");
    expect_world(test, SRUN "SLURM_STEP_NODELIST=gpu-[07,09-12],b", "srun 5/8 1/0 gpu-07");
    expect_world(test, SRUN "SLURM_STEP_NODELIST=r[1-2]-n[03-05]x", "srun 5/8 1/0 r1-n03x");
    expect_world(test, SRUN "SLURM_STEP_NODELIST=a,b MASTER_ADDR=a-ib", "srun 5/8 1/0 a-ib");
}

TEST(the_innermost_launcher_decides) {
    expect_world(test, SRUN "SLURM_STEP_NODELIST=a,b " TORCHRUN "MASTER_ADDR=c", "torchrun 3/4 -1/0 c");
    expect_world(test, SRUN OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=2", "mpirun 1/2 0/2");
    expect_world(test, SRUN "PMI_RANK=5 PMI_SIZE=8 SLURM_STEP_NODELIST=a,b", "srun 5/8 1/0 a");
}

TEST(a_batch_script_or_a_shell_on_a_node_is_no_launcher) {
    expect_world(test, "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0 SLURM_JOB_ID=1", "none 0/1 0/1");
    expect_world(test, "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", "none 0/1 0/1");
    expect_world(test, "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1", "none 0/1 0/1");
    expect_world(test, "RANK=2", "none 0/1 0/1");
}

TEST(two_launches_have_different_names_and_their_ranks_the_same) {
    const char *name = read_from(test, SRUN "SLURM_STEP_NODELIST=a,b SLURM_JOB_ID=7 SLURM_STEP_ID=0").name;
    assert_string_not_equal(name, read_from(test, SRUN "SLURM_STEP_NODELIST=a,b SLURM_JOB_ID=7 SLURM_STEP_ID=1").name);
    assert_string_equal(name, read_from(test, "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 SLURM_STEP_NODELIST=a,b "
                                              "SLURM_JOB_ID=7 SLURM_STEP_ID=0")
                                  .name);
}

TEST(a_variable_that_makes_no_sense_is_named) {
    cairn_world world;
    expect_error(test, try_read(test, "RANK=4 WORLD_SIZE=4", &world), "RANK gives \"4\" where a number from 0 to 3");
    expect_error(test, try_read(test, "RANK=0 WORLD_SIZE=two", &world), "WORLD_SIZE gives \"two\"");
    expect_error(test, try_read(test, "RANK=0 WORLD_SIZE=2", &world), "give every rank MASTER_ADDR");
    expect_error(test, try_read(test, "CAIRN_RANK=1", &world), "CAIRN_RANK");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(ranks_on_one_machine_need_no_network),
        TEST_CASE(each_launcher_tells_where_rank_0_is),
        TEST_CASE(the_innermost_launcher_decides),
        TEST_CASE(a_batch_script_or_a_shell_on_a_node_is_no_launcher),
        TEST_CASE(two_launches_have_different_names_and_their_ranks_the_same),
        TEST_CASE(a_variable_that_makes_no_sense_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
