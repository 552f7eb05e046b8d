#include "run.h"

#include <stdarg.h>
#include <stdio.h>

void run_fail(struct run *run, const char *format, ...)
{
    if (run->failure[0]) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->failure, sizeof run->failure, format, arguments);
    va_end(arguments);
}

void run_print(const struct run *run, const char *format, ...)
{
    printf("%7lld  ", (long long)(run->now_ms - RUN_START_MS));
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

int64_t run_duration(struct run *run)
{
    static const struct span {
        int shortest_ms, longest_ms;
    } spans[] = {{0, 5},       {0, 100},     {0, 600},      {500, 2500},
                 {1500, 3500}, {3000, 7000}, {5000, 50000}, {50000, 64000}};
    struct span span = DICE_PICK(&run->dice, spans);
    return dice_between(&run->dice, span.shortest_ms, span.longest_ms);
}
