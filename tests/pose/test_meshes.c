#include "formats/mesh.h"
#include "tests/support/fixtures.h"

#define XYZ "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
#define FACE "element face 1\nproperty list uchar int vertex_indices\n"
#define TEXT_PLY "ply\nformat ascii 1.0\n"
#define CORNERS "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"

static bool try_read(cairn_test *test, const char *text, cairn_mesh *mesh) {
    return cairn_mesh_read(test_write(test, "a.ply", text), &test->arena, mesh, &test->error);
}

TEST(a_text_file_saved_on_windows_gives_colours_and_a_fan) {
    cairn_mesh mesh;
    expect_ok(test, try_read(test,
                             "\xEF\xBB\xBFPLY\r\nformat ascii 1.0\r\nelement vertex 4 \r\nproperty float nx\r\n"
                             "property float z\r\nproperty float y\r\nproperty float x\r\nproperty uchar red\r\n" FACE
                             "end_header\r\nnan 1 2 3 255\r\n0 0 0 0 51\r\n\r\n0 0 0 0 0\r\n0 0 0 0 0\r\n4 3 2 1 0",
                             &mesh));
    expect(mesh.vertex_count == 4 && mesh.vertices[0].position[0] == 3 && mesh.vertices[0].position[2] == 1);
    expect(mesh.vertices[0].rgb[0] == 1 && mesh.vertices[1].rgb[0] == 0.2F && !mesh.texture.data);
    expect(mesh.face_count == 2 && !memcmp(mesh.faces, (int32_t[]){3, 2, 1, 3, 1, 0}, sizeof(int32_t[6])));
}

TEST(binary_files_are_read_in_either_byte_order) {
#define BINARY(order, vertex)                                                                                          \
    "ply\nformat binary_" order "_endian 1.0\nelement vertex 1\nproperty short x\nproperty float y\n"                  \
    "property double z\nelement face 1\nproperty list uchar uchar vertex_index\nend_header\n" vertex "\3\0\0\0"
    static const char big[] = BINARY("big", "\xFF\xFE\x3F\xC0\0\0\x40\x08\0\0\0\0\0\0");
    static const char little[] = BINARY("little", "\xFE\xFF\0\0\xC0\x3F\0\0\0\0\0\0\x08\x40");
    for (int i = 0; i < 2; i++) {
        cairn_mesh mesh;
        size_t size = (i ? sizeof big : sizeof little) - 1;
        expect_ok(test, cairn_mesh_read(test_write_bytes(test, "a.ply", i ? big : little, size), &test->arena, &mesh,
                                        &test->error));
        const float *p = mesh.vertices->position;
        expect(p[0] == -2 && p[1] == 1.5 && p[2] == 3);
        expect_error(test,
                     cairn_mesh_read(test_write_bytes(test, "a.ply", i ? big : little, size - 1), &test->arena, &mesh,
                                     &test->error),
                     "a.ply: face 0: the file ends early");
    }
}

TEST(texture_coordinates_belong_to_vertices_or_to_corners) {
    const char *of_corners =
        TEXT_PLY "comment TextureFile my skin.png\n" XYZ FACE "property list uchar float texcoord\n"
                 "end_header\n" CORNERS "3 3 1 2 6 0 .1 .2 .3 .4 .5\n";
    cairn_mesh mesh;
    expect_error(test, try_read(test, of_corners, &mesh), "my skin.png");
    test_write_ramp(test, "my skin.png", 2, 3, 0);
    expect_ok(test, try_read(test, of_corners, &mesh));
    const cairn_vertex *second = &mesh.vertices[mesh.faces[0][1]];
    expect(mesh.texture.shape.dim[1] == 3 && second->position[0] == 1 && second->uv[1] == 0.3F && second->rgb[2] == 1);
    expect_ok(test, try_read(test,
                             TEXT_PLY "comment TextureFile my skin.png\n" XYZ "property float texture_u\n"
                                      "property float texture_v\n" FACE "end_header\n"
                                      "0 0 0 0 0\n1 0 0 .5 .25\n1 1 0 0 0\n0 1 0 0 0\n3 0 1 2\n",
                             &mesh));
    expect(mesh.texture.data && mesh.vertex_count == 4 && mesh.vertices[1].uv[1] == 0.25);
}

TEST(a_bad_file_is_told_by_its_fault) {
    static const char *const faults[][2] = {
        {"solid cube\n", "not a PLY file"},
        {TEXT_PLY XYZ "end_header\n" CORNERS, "it has no faces"},
        {TEXT_PLY XYZ FACE "end_header\n" CORNERS "3 0 1 4\n", "a face has vertex 4, but there are 4"},
        {TEXT_PLY XYZ FACE "end_header\n0 0 0\n0,5 1 1\n", "vertex 1: a value is not a number"},
        {TEXT_PLY XYZ FACE "end_header\n0 inf 0\n", "vertex 0: y is inf"},
        {TEXT_PLY "element vertex 4000000000\nend_header\n", "line 3: the file is too short"},
        {TEXT_PLY XYZ "property half w\nend_header\n", "line 7: the type of property w"},
    };
    cairn_mesh mesh;
    for (int i = 0; i < CAIRN_COUNT(faults); i++)
        expect_error(test, try_read(test, faults[i][0], &mesh), faults[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_text_file_saved_on_windows_gives_colours_and_a_fan),
        TEST_CASE(binary_files_are_read_in_either_byte_order),
        TEST_CASE(texture_coordinates_belong_to_vertices_or_to_corners),
        TEST_CASE(a_bad_file_is_told_by_its_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
