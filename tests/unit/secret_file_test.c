#include "unit.h"

#include <string.h>

#include "base/memory.h"
#include "config/secret_file.h"

static struct arena arena;
static struct error error;

static const char *saved(const char *text)
{
    return unit_file(text_of(text));
}

static void TEST(a_secret_reads_alike_from_any_editor)
{
    static const char *const texts[] = {"#s e", "#s e\n", "\xEF\xBB\xBF#s e\r\n", "\n #s e \n\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_string_equal(secret_file_read(saved(texts[i]), &arena, &error), "#s e");
    }
    assert_null(secret_file_read(saved(" \n"), &arena, &error));
    assert_contains(error.message, "is empty");
    assert_null(secret_file_read(saved("hunter\n2\n"), &arena, &error));
    assert_contains(error.message, "has 2 lines");
    assert_null(strstr(error.message, "hunter"));
}

static void TEST(a_list_of_secrets_skips_blanks_and_comments)
{
    struct string_list secrets;
    const char *path = saved("\xEF\xBB\xBF# ours\r\none admin\r\n\r\n two");
    assert_true(secret_file_read_list(path, &arena, &secrets, &error));
    assert_int_equal(secrets.count, 2);
    assert_string_equal(secrets.items[0], "one admin");
    assert_string_equal(secrets.items[1], "two");
    assert_false(secret_file_read_list(saved("# x\n"), &arena, &secrets, &error));
    assert_contains(error.message, "only comments");
}
