#include "tests/support/cli.h"

#include "formats/state_dict.h"
#include "tests/support/fixtures.h"

#define CHECKPOINT "logs/raftstereo#0/checkpoints/step-00000001.h5"

static const char *type_of(const cairn_state_dict *dict, const char *name) {
    for (int i = 0; i < dict->tensors.count; i++)
        if (!strcmp(dict->tensors.at[i].name, name))
            return dict->tensors.at[i].type->name;
    return "absent";
}

TEST(an_export_has_every_published_key_and_scores_as_its_run) {
    cli_ok(test, "train " TINY "trainer.steps=1 trainer.val_every=0");
    cli_ok(test, "export logs/raftstereo#0 trainer.device=cuda -o new/w.safetensors");
    cairn_state_dict dict;
    expect_ok(test, cairn_state_dict_open(&test->arena, test_path(test, "new/w.safetensors"), &dict, &test->error));
    assert_string_equal(type_of(&dict, "cnet.layer2.0.norm3.weight"), "F32");
    assert_string_equal(type_of(&dict, "cnet.layer2.0.downsample.1.weight"), "F32");
    assert_string_equal(type_of(&dict, "cnet.layer2.0.downsample.1.num_batches_tracked"), "I64");
    assert_string_equal(type_of(&dict, "update_block.gru32.convz.weight"), "F32"); /* unused with one GRU level */
    cairn_state_dict_close(&dict);

    expect(cli_number(cli_ok(test, "eval new/w.safetensors " TINY "--json").out, "loss") ==
           cli_number(cli_ok(test, "eval logs/raftstereo#0 --json").out, "loss"));
    test_write_ramp(test, "view.png", 32, 32, 0);
    const char *predict = "predict new/w.safetensors view.png view.png -o out --cfg job";
    expect_contains(cli_ok(test, "%s", predict).out, "valid_iters: 32");
    expect_contains(cli_ok(test, "%s dataset=synthetic_stereo", predict).out, "valid_iters: 4");
    cli_ok(test, "predict new/w.safetensors view.png view.png -o out model.hidden_dims=[16,16,16] model.base_width=8 "
                 "model.shared_backbone=true model.n_downsample=3 model.n_gru_layers=1 model.corr_levels=2");
    cli_refused(test, "select the model options", "eval new/w.safetensors " TINY "model.n_gru_layers=2");
    cli_refused(test, "the rest of the config is for stereo", "eval logs/raftstereo#0 model=neuflow");
    cli_refused(test, "would overwrite the weights", "export new/w.safetensors -o new/../new/w.safetensors");
    cli_refused(test, "add -o FILE.safetensors", "export " CHECKPOINT " -o " CHECKPOINT);
}

TEST(an_untrained_model_is_not_exported) {
    cli_refused(test, "needs weights", "export -o w.safetensors");
    expect(!cli_exists(test, "w.safetensors"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(an_export_has_every_published_key_and_scores_as_its_run),
        TEST_CASE(an_untrained_model_is_not_exported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
