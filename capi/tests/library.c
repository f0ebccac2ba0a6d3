// The C library, as a C program uses it. .ci/embedding runs this under valgrind.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spivot.h"

#define CHECK(condition) check(condition, #condition, "", __LINE__)
#define CHECK_HAS(text, part) check_has(text, part, __LINE__)

static void check(bool holds, const char *what, const char *found, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: expected %s\n%s\n", __FILE__, line, what, found);
    exit(1);
}

static void check_has(const char *text, const char *part, int line) {
    check(text && strstr(text, part), part, text ? text : "NULL", line);
}

static const char *const COUNTER = "#version 450\n"
                                   "layout(set = 1, binding = 4) buffer Counter { uint n; } counter;\n"
                                   "void main() { counter.n += 3; }\n";

static SpivotInput *shader(const char *name, const char *text) { return spivot_input_new(name, text, strlen(text)); }

static SpivotInput *counter(void) { return shader("count.comp", COUNTER); }

static const char *first_diagnostic(const SpivotResult *result) {
    return spivot_diagnostic_rendered(spivot_result_diagnostic(result, 0));
}

// Frees both handles, so that every test also shows that a result outlives them.
static SpivotResult *translate(SpivotInput *input, SpivotOptions *options, SpivotStatus expected) {
    SpivotResult *result = spivot_translate(input, options);
    spivot_input_free(input);
    spivot_options_free(options);
    const char *said = first_diagnostic(result);
    check(spivot_result_status(result) == expected, "another status", said ? said : "success", __LINE__);
    CHECK((spivot_result_output(result) != NULL) == (expected == SPIVOT_STATUS_OK));
    CHECK((spivot_result_reflection(result) != NULL) == (expected == SPIVOT_STATUS_OK));
    return result;
}

static void check_text(SpivotInput *input, SpivotOptions *options, const char *part) {
    SpivotResult *result = translate(input, options, SPIVOT_STATUS_OK);
    CHECK_HAS(spivot_result_output(result), part);
    CHECK(strlen(spivot_result_output(result)) == spivot_result_output_size(result));
    spivot_result_free(result);
}

static void check_error(SpivotInput *input, SpivotOptions *options, SpivotStatus status, const char *part) {
    SpivotResult *result = translate(input, options, status);
    CHECK_HAS(first_diagnostic(result), part);
    spivot_result_free(result);
}

static void glsl_becomes_spirv_and_that_becomes_metal(void) {
    SpivotResult *spirv = translate(counter(), spivot_options_new("vulkan1.1"), SPIVOT_STATUS_OK);
    const uint32_t *words = spivot_result_output(spirv);
    size_t size = spivot_result_output_size(spirv);
    CHECK((uintptr_t)words % 4 == 0 && words[0] == 0x07230203 && words[size / 4 - 1] == 0x00010038);
    CHECK(spivot_result_diagnostic_count(spirv) == 0 && !spivot_result_diagnostic(spirv, 0));
    check_text(spivot_input_new("", words, size), spivot_options_new("msl3.0"), "counter [[buffer(0)]]");

    // Without its OpFunctionEnd, and with an OpReturn that claims nine words.
    uint32_t *damaged = memcpy(malloc(size), words, size);
    damaged[size / 4 - 2] += 8 << 16;
    SpivotInput *input = spivot_input_new("count.spv", damaged, size - 4);
    free(damaged);
    SpivotResult *refusal = translate(input, spivot_options_new("msl3.0"), SPIVOT_STATUS_INVALID);
    const SpivotDiagnostic *error = spivot_result_diagnostic(refusal, 0);
    CHECK(spivot_diagnostic_offset(error) == size - 8 && !spivot_diagnostic_file(error));
    spivot_result_free(refusal);
    spivot_result_free(spirv);
}

static void reflection_needs_no_translation(void) {
    SpivotInput *input = counter();
    SpivotOptions *options = spivot_options_new("vulkan1.1");
    SpivotResult *result = spivot_reflect(input, options);
    CHECK(spivot_result_status(result) == SPIVOT_STATUS_OK && !spivot_result_output(result));
    CHECK_HAS(spivot_result_reflection(result), "\"binding\": 4");
    CHECK_HAS(spivot_result_reflection(result), "\"structs\"");
    spivot_result_free(result);
    spivot_options_free(options);
    spivot_input_free(input);
}

static void the_language_the_stage_and_linked_files_can_be_stated(void) {
    SpivotInput *input = shader("", COUNTER);
    CHECK(spivot_input_set_stage(input, "comp") == SPIVOT_STATUS_OK);
    check_text(input, spivot_options_new("wgsl"), "@compute");

    input = shader("kernel", "int f(); kernel void k(device int* out) { *out = f(); }");
    const char *linked = "int f() { return 77; }";
    CHECK(spivot_input_set_language(input, "metal") == SPIVOT_STATUS_OK);
    CHECK(spivot_input_link(input, "f.metal", linked, strlen(linked)) == SPIVOT_STATUS_OK);
    SpivotOptions *options = spivot_options_new("vulkan1.1");
    spivot_options_set(options, "workgroup-size", "[8, 4, 1]");
    spivot_options_set(options, "assembly", "true");
    check_text(input, options, "LocalSize 8 4 1");
}

static void check_option(const char *name, const char *json, const char *part) {
    SpivotOptions *options = spivot_options_new("msl3.0");
    spivot_options_set(options, name, json);
    check_text(counter(), options, part);
}

static void check_wrong_option(const char *name, const char *json, const char *part) {
    SpivotOptions *options = spivot_options_new("msl3.0");
    CHECK(spivot_options_set(options, name, json) == SPIVOT_STATUS_MISUSE);
    check_error(counter(), options, SPIVOT_STATUS_MISUSE, part);
}

static void options_go_by_name(void) {
    check_option("bindings", "\"keep\"", "counter [[buffer(4)]]");
    check_option("entry-stage", "\"comp\"", "kernel void");
    check_option("target", "\"essl310\"", "#version 310 es");
    check_option("binding-map.resource", "[{\"set\": 1, \"binding\": 4, \"buffer\": 7}]", "counter [[buffer(7)]]");
    check_option("binding-map.argument-buffers", "true", "[[id(0)]]");
    check_option("renames", "[{\"from\": \"main\", \"to\": \"count\"}]", "kernel void count(");
    check_wrong_option("metal-features.multiview", "\"sideways\"", "expected one of `off`");
    check_wrong_option("flip_y", "true", "cannot set the option `flip_y`: unknown field");
    check_wrong_option("restore", "{\"version\": 2}", "this reflection has version 2");
    check_wrong_option("flip-y", "1", "expected a boolean");
    check_wrong_option("binding-map.nonsense", "1", "unknown field `nonsense`");
    check_wrong_option("target.version", "1", "only an object has keys");
    check_wrong_option("a.b.c.d.e.f.g.h.i", "1", "no name has so many parts");
    check_wrong_option("entry", "main", "spivot_options_set_string");

    SpivotOptions *options = spivot_options_new("msl3.0");
    spivot_options_set(options, "fixed-constants.3", "2.5");
    spivot_options_set(options, "metal-features.pad-fragment-outputs", "true");
    const char *glow = "#version 450\nlayout(constant_id = 3) const float glow = 1;\n"
                       "layout(location = 0) out float color;\nvoid main() { color = glow; }";
    SpivotResult *result = translate(shader("glow.frag", glow), options, SPIVOT_STATUS_OK);
    CHECK_HAS(spivot_result_output(result), "2.5");
    CHECK_HAS(spivot_result_output(result), "float4 color [[color(0)]]");
    spivot_result_free(result);

    options = spivot_options_new("msl3.0");
    CHECK(spivot_options_set_string(options, "entry", "a\"b") == SPIVOT_STATUS_OK);
    check_error(counter(), options, SPIVOT_STATUS_INVALID, "no entry point `a\"b`");
}

static SpivotOptions *with_binding_map(const char *file) {
    SpivotOptions *options = spivot_options_new("msl3.0");
    spivot_options_load_binding_map(options, file, strlen(file));
    return options;
}

static void a_binding_map_is_read_as_the_command_reads_it(void) {
    const char *file = "\xef\xbb\xbfversion = 1\r\n[[resource]]\r\nset = 1\r\nbinding = 4\r\nbuffer = 9\r\n";
    check_text(counter(), with_binding_map(file), "counter [[buffer(9)]]");
    check_error(counter(), with_binding_map("version = 2"), SPIVOT_STATUS_MISUSE, "reads only version 1");
    check_error(counter(), with_binding_map("version = 1\n[[resource"), SPIVOT_STATUS_MISUSE, "`binding-map`: 2:");
}

static void a_handle_keeps_its_first_failure(void) {
    SpivotOptions *options = spivot_options_new("msl9.9");
    CHECK(spivot_options_set_string(options, "target", "msl3.0") == SPIVOT_STATUS_MISUSE);
    check_error(counter(), options, SPIVOT_STATUS_MISUSE, "not \"msl9.9\"");

    SpivotInput *input = counter();
    CHECK(spivot_input_set_stage(input, "pixel") == SPIVOT_STATUS_MISUSE);
    CHECK(spivot_input_set_stage(input, "comp") == SPIVOT_STATUS_MISUSE);
    check_error(input, spivot_options_new("msl3.0"), SPIVOT_STATUS_MISUSE, "not \"pixel\"");
}

static void nulls_and_bad_arguments_are_misuse(void) {
    check_error(NULL, spivot_options_new("msl3.0"), SPIVOT_STATUS_MISUSE, "NULL was given for the input");
    check_error(counter(), NULL, SPIVOT_STATUS_MISUSE, "NULL was given for the options");
    check_error(counter(), spivot_options_new(NULL), SPIVOT_STATUS_MISUSE, "NULL was given for the target");
    check_error(spivot_input_new("a.spv", NULL, 4), spivot_options_new("wgsl"), SPIVOT_STATUS_MISUSE, "content");
    check_error(spivot_input_new("a.spv", "", -1), spivot_options_new("wgsl"), SPIVOT_STATUS_MISUSE, "-1 is no size");
    check_error(shader("caf\xe9.comp", COUNTER), spivot_options_new("wgsl"), SPIVOT_STATUS_MISUSE, "not UTF-8");
    check_error(spivot_input_new("a.spv", NULL, 0), spivot_options_new("wgsl"), SPIVOT_STATUS_INVALID, "a.spv");
    CHECK(spivot_options_set(NULL, "flip-y", "true") == SPIVOT_STATUS_MISUSE);
    CHECK(spivot_input_set_stage(NULL, "comp") == SPIVOT_STATUS_MISUSE);
    CHECK(spivot_include_give(NULL, "a.h", "", 0) == SPIVOT_STATUS_MISUSE);
    CHECK(spivot_result_status(NULL) == SPIVOT_STATUS_MISUSE && spivot_result_output_size(NULL) == 0);
    CHECK(!spivot_result_diagnostic(NULL, 0) && !spivot_diagnostic_message(NULL) && !spivot_diagnostic_line(NULL));
    spivot_result_free(NULL);
}

typedef struct {
    pthread_t thread;
    char log[200];
} Asked;

static void find_include(void *user, const char *path, bool is_system, const char *from, SpivotInclude *include) {
    Asked *asked = user;
    CHECK(pthread_equal(asked->thread, pthread_self()));
    size_t used = strlen(asked->log);
    snprintf(asked->log + used, sizeof asked->log - used, is_system ? "%s <%s>; " : "%s '%s'; ", from, path);
    if (strcmp(path, "outer.h") == 0) {
        char *text = strdup("#pragma once\n#include <inner.h>\n");
        CHECK(spivot_include_give(include, "lib/outer.h", text, strlen(text)) == SPIVOT_STATUS_OK);
        free(text);
    } else if (strcmp(path, "inner.h") == 0) {
        const char *text = "\nfloat depth() { return DEPTH; }";
        spivot_include_give(include, "lib/inner.h", text, strlen(text));
    } else if (strcmp(path, "nameless.h") == 0) {
        CHECK(spivot_include_give(include, NULL, "", 0) == SPIVOT_STATUS_MISUSE);
    }
}

static SpivotInput *including(const char *path, Asked *asked) {
    char text[200];
    snprintf(text, sizeof text, "#version 450\n#include \"%s\"\n#include \"%s\"\n%s", path, path,
             "void main() { gl_FragDepth = depth(); }");
    *asked = (Asked){.thread = pthread_self()};
    SpivotInput *input = shader("main.frag", text);
    CHECK(spivot_input_set_include_callback(input, find_include, asked) == SPIVOT_STATUS_OK);
    return input;
}

static void includes_come_from_the_callback(void) {
    Asked asked;
    SpivotOptions *options = spivot_options_new("glsl450");
    spivot_options_define(options, "DEPTH", "0.125");
    check_text(including("outer.h", &asked), options, "0.125");
    CHECK_HAS(asked.log, "main.frag 'outer.h'; lib/outer.h <inner.h>; ");

    check_error(including("lost.h", &asked), spivot_options_new("wgsl"), SPIVOT_STATUS_INVALID, "find `lost.h`");
    check_error(including("nameless.h", &asked), spivot_options_new("wgsl"), SPIVOT_STATUS_MISUSE, "a file's name");
    SpivotInput *input = including("outer.h", &asked);
    spivot_input_set_include_callback(input, NULL, NULL);
    check_error(input, spivot_options_new("wgsl"), SPIVOT_STATUS_INVALID, "find `outer.h`");
}

static void a_diagnostic_has_its_place_as_data(void) {
    Asked asked;
    SpivotOptions *options = spivot_options_new("vulkan1.1");
    spivot_options_define(options, "DEPTH", "0.125");
    spivot_options_define(options, "DEPTH", NULL);
    SpivotResult *result = translate(including("outer.h", &asked), options, SPIVOT_STATUS_INVALID);
    const SpivotDiagnostic *error = spivot_result_diagnostic(result, 0);
    CHECK(spivot_diagnostic_status(error) == SPIVOT_STATUS_INVALID);
    CHECK(strcmp(spivot_diagnostic_file(error), "lib/inner.h") == 0);
    CHECK(spivot_diagnostic_line(error) == 2 && spivot_diagnostic_column(error) == 24);
    CHECK_HAS(spivot_diagnostic_message(error), "`DEPTH`");
    CHECK_HAS(spivot_diagnostic_rendered(error), "main.frag:2:10: note: included from here");
    spivot_result_free(result);

    const char *doubles = "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x *= x; }";
    check_error(shader("a.comp", doubles), spivot_options_new("msl3.0"), SPIVOT_STATUS_UNSUPPORTED, "64-bit floats");

    const char *warned = "#version 450\n#extension GL_NONE_such : enable\nvoid main() {}";
    result = translate(shader("a.comp", warned), spivot_options_new("vulkan1.1"), SPIVOT_STATUS_OK);
    CHECK(spivot_result_diagnostic_count(result) == 1);
    CHECK(spivot_diagnostic_status(spivot_result_diagnostic(result, 0)) == SPIVOT_STATUS_OK);
    CHECK_HAS(first_diagnostic(result), "warning: ");
    spivot_result_free(result);
}

typedef struct {
    SpivotInput *input;
    SpivotOptions *options;
} Job;

static void *run_job(void *job) { return spivot_translate(((Job *)job)->input, ((Job *)job)->options); }

// The shader needs more stack than these threads have.
static void threads_with_small_stacks_share_handles(void) {
    enum { DEPTH = 490, THREADS = 3 };
    char text[20 * DEPTH + 200] = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() {";
    for (int level = 0; level < DEPTH; level++) strcat(text, "if (n++ > 1) {");
    for (int level = 0; level <= DEPTH; level++) strcat(text, "}");
    Job job = {shader("deep.comp", text), spivot_options_new("vulkan1.1")};
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 20) == 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], &small, run_job, &job) == 0);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        CHECK(pthread_join(threads[i], &result) == 0 && spivot_result_status(result) == SPIVOT_STATUS_OK);
        spivot_result_free(result);
    }
    pthread_attr_destroy(&small);
    spivot_options_free(job.options);
    spivot_input_free(job.input);
}

int main(void) {
    CHECK_HAS(spivot_version(), ".");
    glsl_becomes_spirv_and_that_becomes_metal();
    reflection_needs_no_translation();
    the_language_the_stage_and_linked_files_can_be_stated();
    options_go_by_name();
    a_binding_map_is_read_as_the_command_reads_it();
    a_handle_keeps_its_first_failure();
    nulls_and_bad_arguments_are_misuse();
    includes_come_from_the_callback();
    a_diagnostic_has_its_place_as_data();
    threads_with_small_stacks_share_handles();
    puts("The C library passed.");
    return 0;
}
