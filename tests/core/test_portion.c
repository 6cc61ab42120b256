#include "tests/support/test.h"

#include "core/portion.h"

enum { MAX_BATCH = 13 };

/* The micro-batches of all ranks, in the order of their samples: "2 2 1 ". It checks that they take each sample once.
 */
static const char *micro_batches(cairn_test *test, int global, int micro, bool invariant, int ranks) {
    const char *text = "";
    int next = 0;
    cairn_portion leader = cairn_portion_of(global, micro, invariant, 0, ranks);
    expect(cairn_micro_batch_of(&leader, 0).count == leader.micro &&
           !cairn_micro_batch_of(&leader, leader.rounds - 1).stand_in);
    for (int rank = 0; rank < ranks; rank++) {
        cairn_portion portion = cairn_portion_of(global, micro, invariant, rank, ranks);
        expect(portion.rounds == leader.rounds && portion.micro == leader.micro && (!micro || portion.micro <= micro));
        for (int round = 0; round < portion.rounds; round++) {
            cairn_micro_batch part = cairn_micro_batch_of(&portion, round);
            expect(part.count >= 1 && part.count <= portion.micro &&
                   part.first + part.count <= cairn_portion_load(&portion));
            expect(portion.first + part.first + part.count <= global);
            if (part.stand_in)
                continue;
            assert_int_equal(portion.first + part.first, next);
            next += part.count;
            text = cairn_arena_printf(&test->arena, "%s%d ", text, part.count);
        }
    }
    assert_int_equal(next, global);
    return text;
}

TEST(ranks_share_a_batch_evenly) {
    assert_string_equal(micro_batches(test, 7, 0, false, 3), "3 2 2 ");
    assert_string_equal(micro_batches(test, 7, 2, false, 2), "2 2 2 1 ");
    assert_string_equal(micro_batches(test, 8, 8, false, 2), "4 4 ");
    assert_string_equal(micro_batches(test, 2, 0, false, 4), "1 1 ");
    assert_string_equal(micro_batches(test, 3, 0, true, 1), "1 1 1 ");
}

TEST(every_split_takes_each_sample_once_and_an_invariant_one_in_the_same_pieces) {
    for (int global = 1; global <= MAX_BATCH; global++)
        for (int micro = 0; micro <= global + 1; micro++)
            for (int ranks = 1; ranks <= global + 2; ranks++) {
                micro_batches(test, global, micro, false, ranks);
                assert_string_equal(micro_batches(test, global, micro, true, ranks),
                                    micro_batches(test, global, micro, true, 1));
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(ranks_share_a_batch_evenly),
        TEST_CASE(every_split_takes_each_sample_once_and_an_invariant_one_in_the_same_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
