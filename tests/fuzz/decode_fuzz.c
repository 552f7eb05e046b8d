/* A template, then an ID. What is read from it must be something that could have been issued. */
#include "fuzz_template.h"
#include "ids/decode.h"
#include "ids/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text id = {(const char *)data, size};
    struct arena arena = {};
    struct template_rules rules;
    struct template *template = fuzz_take_template(&id, &rules, &arena);
    struct decoded decoded;
    if (template && decode_id(template, id, &decoded)) {
        assert(decoded.number >= 0 && decoded.date.month <= 12 && decoded.date.day <= 31);
        assert(layout_fits(rules.layout, layout_unpack(rules.layout, decoded.snowflake)));
        assert(template_needs(template)->user == !text_user_fault(decoded.user));
        struct id_span span = {1, decoded.snowflake, decoded.number, .step = 1};
        assert(render_measure(template, &span).width + decoded.user.size == id.size);
    }
    template_free(template);
    arena_release(&arena);
    return 0;
}
