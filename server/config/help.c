#include "config/help.h"

#include <stdio.h>

#include "config/table.h"

enum {
    COLUMN = 26
};

static void print_flag(const char *flag, const char *shape, const char *help)
{
    int width = printf("  %s %s", flag, shape);
    printf("%*s%s\n", COLUMN - width, "", help);
}

static void print_flags()
{
    puts("Flags:");
    print_flag("--config", "FILE", "Read settings from this file; also FIRN_CONFIG");
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (setting->flag) {
            print_flag(setting->flag, setting->type == TYPE_BOOLEAN ? "" : setting->shape,
                       setting->help);
        }
    }
    print_flag("--set", "KEY=VALUE", "Set any of the settings below");
    print_flag("--check", "", "Check the settings and Redis, show each kind of ID, and exit");
    print_flag("--help", "", "Show this text");
    print_flag("--version", "", "Show the version");
}

void help_print()
{
    puts("Usage: firnd --dev [FLAG]...\n"
         "       firnd --redis URL [FLAG]...\n"
         "\n"
         "Serves unique IDs over nng, gRPC and HTTP.\n");
    print_flags();
    puts("\nSettings come from the file, then variables (FIRN_LOG_LEVEL for log.level), then "
         "flags:");
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        printf("  %s=%s", setting->key, setting->shape);
        if (setting->initial) {
            printf("  (default: %s)", setting->initial);
        }
        printf("\n      %s\n", setting->help);
    }
}
