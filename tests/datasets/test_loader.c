#include "datasets/loader.h"
#include "tests/support/test.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

/* Each sample holds its index and a random draw. */
typedef struct {
    cairn_source source;
    int64_t damaged, first_wide;
    atomic_int reads, reads_open_to_signals;
} probe;

static const char *probe_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)source;
    return cairn_arena_printf(arena, "s%d", (int)index);
}

static bool probe_read(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    probe *self = (probe *)source;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    self->reads++;
    self->reads_open_to_signals += !sigismember(&blocked, SIGINT);
    if (index == self->damaged)
        return cairn_fail(error, "%d.png is damaged", (int)index);
    float *values =
        cairn_fields_add(sample, arena, "x", CAIRN_F32, CAIRN_SHAPE(index < self->first_wide ? 2 : 3), error);
    values[0] = (float)index;
    values[1] = (float)cairn_random_uniform(&random, 0, 1);
    return true;
}

static probe *new_probe(cairn_test *test, int64_t count) {
    probe *self = CAIRN_NEW(&test->arena, probe, 1);
    self->source = (cairn_source){.count = count, .name = probe_name, .read = probe_read};
    self->damaged = self->first_wide = count;
    return self;
}

typedef struct {
    float index, draw;
} drawn;

static const drawn *train(cairn_test *test, probe *data, cairn_loader_config config, uint64_t seed, int64_t steps_done,
                          int steps) {
    drawn *all = CAIRN_NEW(&test->arena, drawn, (size_t)steps * config.batch_size);
    cairn_loader *loader = cairn_loader_train(&data->source, &config, seed, steps_done, NULL, &test->error);
    expect_ok(test, loader);
    for (int64_t step = 0; step < steps; step++) {
        const cairn_batch *batch = cairn_loader_next(loader, &test->error);
        expect_ok(test, batch);
        expect(batch->size == config.batch_size);
        memcpy(all + step * batch->size, batch->fields.at[0].data, batch->size * sizeof *all);
    }
    cairn_loader_free(loader);
    return all;
}

TEST(batches_depend_on_seed_and_step_but_not_on_workers_or_the_start) {
    probe *data = new_probe(test, 10);
    cairn_loader_config config = {.batch_size = 3, .shuffle = true};
    const drawn *inline_run = train(test, data, config, 1, 0, 20);
    config.workers = 8;
    assert_memory_equal(train(test, data, config, 1, 0, 20), inline_run, 60 * sizeof(drawn));
    assert_memory_equal(train(test, data, config, 1, 7, 13), inline_run + 21, 39 * sizeof(drawn));
    assert_memory_not_equal(train(test, data, config, 2, 0, 20), inline_run, 60 * sizeof(drawn));
}

TEST(a_peek_shows_the_next_batch_and_spares_the_current_one) {
    probe *data = new_probe(test, 100);
    data->damaged = 7;
    cairn_loader_config config = {.batch_size = 2, .workers = 2};
    cairn_loader *loader = cairn_loader_train(&data->source, &config, 1, 0, NULL, &test->error);
    const cairn_batch *batch = cairn_loader_next(loader, &test->error);
    for (int step = 0; step < 2; step++) {
        const cairn_batch *next;
        while (!(next = cairn_loader_peek(loader)))
            sched_yield();
        expect(cairn_loader_peek(loader) == next);
        expect_near(*(const float *)batch->fields.at[0].data, 2 * step, 0);
        expect_near(*(const float *)next->fields.at[0].data, 2 * step + 2, 0);
        expect((batch = cairn_loader_next(loader, &test->error)) == next);
    }
    while (data->reads < 12) /* all that fits in the ring, so the damaged sample has had its turn */
        expect(!cairn_loader_peek(loader));
    assert_string_equal(batch->names[0], "s4");
    expect_error(test, cairn_loader_next(loader, &test->error), "7.png is damaged");
    cairn_loader_free(loader);
}

TEST(each_epoch_is_a_new_order_of_the_whole_set_with_new_draws) {
    const int counts[] = {1, 2, 16, 17, 100, 257};
    for (int i = 0; i < CAIRN_COUNT(counts); i++) {
        int count = counts[i], same_place = 0, seen[257] = {0};
        const drawn *run =
            train(test, new_probe(test, count), (cairn_loader_config){.batch_size = count, .shuffle = true}, 1, 0, 2);
        for (int place = 0; place < 2 * count; place++)
            expect(seen[(int)run[place].index]++ == place / count);
        for (int place = 0; place < count; place++) {
            same_place += run[place].index == run[count + place].index;
            expect(run[place].draw != run[count + place].draw);
        }
        expect(same_place <= 5);
    }
}

static void expect_indices(const drawn *run, const char *digits) {
    for (int i = 0; digits[i]; i++)
        expect_near(run[i].index, digits[i] - '0', 0);
}

TEST(batches_are_full_even_from_a_smaller_set) {
    expect_indices(train(test, new_probe(test, 3), (cairn_loader_config){.batch_size = 2}, 1, 0, 3), "012001");
    const drawn *run = train(test, new_probe(test, 2), (cairn_loader_config){.batch_size = 5}, 1, 0, 1);
    expect_indices(run, "01010");
    expect(run[0].draw != run[2].draw);
    expect(cairn_loader_steps_per_epoch(&(cairn_loader_config){.batch_size = 2}, 3) == 2);
}

TEST(short_epochs_go_on_through_the_set) {
    cairn_loader_config config = {.batch_size = 2, .epoch_size = {true, 2}};
    expect_indices(train(test, new_probe(test, 5), config, 1, 0, 4), "01234012");
    expect(cairn_loader_steps_per_epoch(&config, 5) == 1);
}

TEST(a_late_start_reads_no_earlier_sample_and_workers_stay_near) {
    probe *data = new_probe(test, 1000000000);
    cairn_loader_config config = {.batch_size = 4, .shuffle = true};
    train(test, data, config, 1, 2000000000, 1);
    expect(data->reads == 4);
    data = new_probe(test, 1000);
    config.workers = 3;
    train(test, data, config, 1, 0, 1);
    expect(data->reads <= 3 * config.batch_size + config.workers && data->reads_open_to_signals == 0);
}

TEST(validation_takes_each_sample_once_and_batches_equal_shapes) {
    probe *data = new_probe(test, 9);
    data->first_wide = 4;
    for (int workers = 0; workers < 4; workers += 3) {
        cairn_loader_config config = {.val_batch_size = 3, .shuffle = true, .workers = workers};
        cairn_loader *loader = cairn_loader_val(&data->source, &config, cairn_group_alone(), &test->error);
        const int sizes[] = {3, 1, 2, 3, 0, 0};
        for (int i = 0, index = 0; i < CAIRN_COUNT(sizes); i++) {
            const cairn_batch *batch = cairn_loader_next(loader, &test->error);
            expect(batch && batch->size == sizes[i]);
            for (int place = 0; place < batch->size; place++, index++) {
                expect(*(float *)cairn_fields_sample(&batch->fields, place).at[0].data == (float)index);
                assert_string_equal(batch->names[place], probe_name(NULL, index, &test->arena));
            }
        }
        cairn_loader_free(loader);
    }
}

TEST(the_ranks_together_draw_the_batches_of_one) {
    probe *data = new_probe(test, 10);
    cairn_loader_config config = {.batch_size = 5, .shuffle = true, .workers = 1};
    const drawn *alone = train(test, data, config, 1, 2, 3);
    for (int ranks = 2; ranks <= 6; ranks++)
        for (int rank = 0; rank < ranks; rank++) {
            cairn_portion portion = cairn_portion_of(config.batch_size, 0, false, rank, ranks);
            cairn_loader *loader = cairn_loader_train(&data->source, &config, 1, 2, &portion, &test->error);
            for (int64_t step = 0; step < 3; step++) {
                const cairn_batch *batch = cairn_loader_next(loader, &test->error);
                expect(batch && batch->size == cairn_portion_load(&portion));
                assert_memory_equal(batch->fields.at[0].data, alone + step * config.batch_size + portion.first,
                                    batch->size * sizeof *alone);
            }
            cairn_loader_free(loader);
        }
}

TEST(any_number_of_ranks_validates_on_each_sample_once) {
    probe *data = new_probe(test, 21);
    static const int worlds[] = {1, 2, 4, 32};
    for (int i = 0; i < 2 * CAIRN_COUNT(worlds); i++) {
        cairn_loader_config config = {.val_batch_size = i % 2 ? 4 : 1};
        int seen[21] = {0};
        for (cairn_group group = {.size = worlds[i / 2]}; group.rank < group.size; group.rank++) {
            cairn_loader *loader = cairn_loader_val(&data->source, &config, &group, &test->error);
            for (const cairn_batch *batch; (batch = cairn_loader_next(loader, &test->error))->size;)
                for (int place = 0; place < batch->size; place++)
                    seen[(int)((const drawn *)batch->fields.at[0].data)[place].index]++;
            cairn_loader_free(loader);
        }
        for (int sample = 0; sample < CAIRN_COUNT(seen); sample++)
            assert_int_equal(seen[sample], 1);
    }
}

TEST(an_error_surfaces_at_its_own_batch) {
    probe *data = new_probe(test, 9);
    data->damaged = 5;
    cairn_loader_config config = {.batch_size = 2, .workers = 4};
    cairn_loader *loader = cairn_loader_train(&data->source, &config, 1, 0, NULL, &test->error);
    for (int step = 0; step < 2; step++)
        expect_ok(test, cairn_loader_next(loader, &test->error));
    expect_error(test, cairn_loader_next(loader, &test->error), "5.png is damaged");
    cairn_loader_free(loader);

    data->first_wide = 1;
    loader = cairn_loader_train(&data->source, &config, 1, 0, NULL, &test->error);
    expect_error(test, cairn_loader_next(loader, &test->error), "s0 and s1 differ in shape");
    cairn_loader_free(loader);
}

TEST(a_replacement_depends_only_on_the_place_of_the_damaged_sample) {
    probe *whole = new_probe(test, 5), *data = new_probe(test, 5);
    data->damaged = 3;
    cairn_loader_config config = {.batch_size = 5, .shuffle = true, .skip_damaged = 1};
    const drawn *usual = train(test, whole, config, 1, 0, 4), *replaced = train(test, data, config, 1, 0, 4);
    for (int i = 0; i < 20; i++)
        expect(usual[i].index == 3 ? replaced[i].index != 3
                                   : replaced[i].index == usual[i].index && replaced[i].draw == usual[i].draw);
    config.workers = 3;
    assert_memory_equal(train(test, data, config, 1, 2, 2), replaced + 10, 10 * sizeof *replaced);

    data = new_probe(test, 1);
    data->damaged = 0;
    cairn_loader *loader = cairn_loader_train(&data->source, &config, 1, 0, NULL, &test->error);
    expect_error(test, cairn_loader_next(loader, &test->error), "none is left to take their place");
    cairn_loader_free(loader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(batches_depend_on_seed_and_step_but_not_on_workers_or_the_start),
        TEST_CASE(a_peek_shows_the_next_batch_and_spares_the_current_one),
        TEST_CASE(each_epoch_is_a_new_order_of_the_whole_set_with_new_draws),
        TEST_CASE(batches_are_full_even_from_a_smaller_set),
        TEST_CASE(short_epochs_go_on_through_the_set),
        TEST_CASE(a_late_start_reads_no_earlier_sample_and_workers_stay_near),
        TEST_CASE(validation_takes_each_sample_once_and_batches_equal_shapes),
        TEST_CASE(the_ranks_together_draw_the_batches_of_one),
        TEST_CASE(any_number_of_ranks_validates_on_each_sample_once),
        TEST_CASE(an_error_surfaces_at_its_own_batch),
        TEST_CASE(a_replacement_depends_only_on_the_place_of_the_damaged_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
