#include "tests/support/test.h"

#include "formats/hdf5.h"
#include "runner/logdir/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* What file systems answer to a lock: nothing amiss, then NFS, Lustre and DVS without them. */
static const int answers[] = {0, ENOLCK, ENOSYS, 524};
static int answer;

/* These two take the place of the C library's. */
int fcntl(int fd, int cmd, ...) {
    va_list args;
    va_start(args, cmd);
    void *argument = va_arg(args, void *);
    va_end(args);
    if (!answer)
        return (int)syscall(SYS_fcntl, fd, cmd, argument);
    errno = answer;
    return -1;
}

int flock(int fd, int operation) {
    if (!answer)
        return (int)syscall(SYS_flock, fd, operation);
    errno = answer;
    return -1;
}

static void expect_free(cairn_test *test) {
    assert_int_equal(cairn_lock_test(test->folder), CAIRN_LOCK_FREE);
    cairn_lock *lock = cairn_lock_folder(test->folder, &test->error);
    expect_ok(test, lock && cairn_lock_check(lock, test->folder, &test->error));
    cairn_lock_release(lock);
}

/* Processes that all try for the folder at once. Each writes a byte, 1 if it got it, and stays until it is killed. */
static int contend(cairn_test *test, pid_t *processes, int count) {
    int gate[2], results[2], winners = 0;
    expect(!pipe(gate) && !pipe(results));
    char byte;
    for (int i = 0; i < count; i++) {
        processes[i] = fork();
        expect(processes[i] >= 0);
        if (processes[i])
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(gate[1]);
        byte = (char)(!read(gate[0], &byte, 1) && cairn_lock_folder(test->folder, &test->error));
        if (write(results[1], &byte, 1) == 1)
            pause();
        _exit(1);
    }
    close(gate[1]);
    for (int i = 0; i < count; i++) {
        expect(read(results[0], &byte, 1) == 1);
        winners += byte;
    }
    close(gate[0]), close(results[0]), close(results[1]);
    return winners;
}

static void end_process(pid_t process) {
    expect(!kill(process, SIGKILL) && waitpid(process, NULL, 0) == process);
}

TEST(a_second_writer_is_told_who_holds_the_folder_until_that_one_dies) {
    for (int i = 0; i < CAIRN_COUNT(answers); i++) {
        answer = answers[i];
        expect_free(test);
        pid_t holder;
        assert_int_equal(contend(test, &holder, 1), 1);
        expect(!kill(holder, SIGSTOP));
        expect_error(test, cairn_lock_folder(test->folder, &test->error),
                     cairn_arena_printf(&test->arena, "is in use by process %d on ", holder));
        assert_int_equal(cairn_lock_test(test->folder), CAIRN_LOCK_HELD);
        end_process(holder);
        expect_free(test);
    }
}

TEST(one_of_many_contenders_wins) {
    for (int i = 0; i < CAIRN_COUNT(answers); i++) {
        answer = answers[i];
        pid_t processes[16];
        assert_int_equal(contend(test, processes, CAIRN_COUNT(processes)), 1);
        for (int p = 0; p < CAIRN_COUNT(processes); p++)
            end_process(processes[p]);
    }
}

TEST(a_copy_of_a_held_folder_is_free) {
    answer = ENOLCK;
    test_write(test, "original/config.yaml", "");
    cairn_lock *original = cairn_lock_folder(test_path(test, "original"), &test->error);
    expect_ok(test, original);
    test_write(test, ".lock", test_read(test, test_path(test, "original/.lock")));
    expect_free(test);
    cairn_lock_release(original);
}

static void write_remote_holder(cairn_test *test) {
    FILE *file = fopen(test_path(test, ".lock"), "w");
    expect(file && fputs("process 7 on node9\nanother-kernel\n1\n/proc/7/fd/3\n", file) >= 0 && !fclose(file));
}

/* The lock that is taken here only lends its touches to the record of another machine. */
TEST(a_holder_on_another_machine_is_respected_while_it_shows_life) {
    answer = ENOLCK;
    cairn_lock *lock = cairn_lock_folder(test->folder, &test->error);
    expect_ok(test, lock);
    write_remote_holder(test);
    for (int i = 0; i < 2; i++) { /* with locks too, which may not reach that machine */
        answer = answers[i];
        expect_error(test, cairn_lock_folder(test->folder, &test->error), "is in use by process 7 on node9");
        assert_int_equal(cairn_lock_test(test->folder), CAIRN_LOCK_HELD);
    }
    expect_error(test, cairn_lock_check(lock, "logs", &test->error), "logs was taken over by process 7 on node9");
    cairn_lock_release(lock);
    assert_string_equal(cairn_lock_holder(&test->arena, test->folder), "process 7 on node9");

    struct timespec an_hour_ago = {.tv_sec = time(NULL) - 3600};
    expect(!utimensat(AT_FDCWD, test_path(test, ".lock"), (struct timespec[]){an_hour_ago, an_hour_ago}, 0));
    expect_free(test);
}

TEST(hdf5_files_need_no_locks) {
    unsetenv("HDF5_USE_FILE_LOCKING");
    const char *path = test_path(test, "file.h5");
    for (int i = 0; i < CAIRN_COUNT(answers); i++) {
        answer = answers[i];
        cairn_hdf5 *file = cairn_hdf5_create_sealed(path, &test->error);
        expect_ok(test, file && cairn_hdf5_write_int(file, "answer", answer, &test->error) &&
                            cairn_hdf5_publish(file, &test->error));
        int64_t read = -1;
        file = cairn_hdf5_open(path, &test->error);
        expect_ok(test, file && cairn_hdf5_read_int(file, "answer", &read, &test->error));
        assert_int_equal(read, answer);
        cairn_hdf5_close(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_second_writer_is_told_who_holds_the_folder_until_that_one_dies),
        TEST_CASE(one_of_many_contenders_wins),
        TEST_CASE(a_copy_of_a_held_folder_is_free),
        TEST_CASE(a_holder_on_another_machine_is_respected_while_it_shows_life),
        TEST_CASE(hdf5_files_need_no_locks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
