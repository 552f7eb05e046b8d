#include "help.h"

#include "print.h"
#include "reports.pb-c.h"

static void print_options(uint64_t options, FILE *out)
{
    for (size_t name = 0; name < OPTION_TOTAL; name++) {
        const struct option_row *row = &option_rows[name];
        if (options >> name & 1) {
            char letter[] = {'-', row->letter, ',', '\0'};
            int width = fprintf(out, "  %-3s --%s %s", row->letter ? letter : "", row->name,
                                row->placeholder ? row->placeholder : "");
            fprintf(out, "%*s%s\n", 27 - width, "", row->help);
        }
    }
}

void help_print_overview(FILE *out)
{
    fputs("Usage: firn [OPTION]... COMMAND\n"
          "Gets unique IDs and safe retries from firnd.\n\nCommands:\n",
          out);
    for (const struct command *command = commands; command->name; command++) {
        int width = fprintf(out, "  %s %s", command->name, command->usage);
        fprintf(out, "%*s%s\n", 33 - width, "", command->summary);
    }
    fputs("\nOptions of every command (firn COMMAND --help lists its own):\n", out);
    print_options(COMMON_OPTIONS, out);
    fputs("\nExit codes: 0 done, 2 bad input, 3 no daemon could serve it, 4 not found, 5 not "
          "allowed,\n"
          "6 refused as things stand, 7 the answer is no (denied, conflict...), 1 anything else.\n",
          out);
}

void help_print_command(const struct command *command)
{
    printf("Usage: firn %s", command->name);
    for (size_t name = 0; name < OPTION_TOTAL; name++) {
        if (command->required >> name & 1) {
            printf(" --%s %s", option_rows[name].name, option_rows[name].placeholder);
        }
    }
    printf(" [OPTION]...%s%s\n  %s\n\nOptions:\n", *command->usage ? " " : "", command->usage,
           command->summary);
    print_options(command->options | COMMON_OPTIONS, stdout);
}

void help_print_version(bool json)
{
    Report__Version report = REPORT__VERSION__INIT;
    report.version = FIRN_VERSION;
    if (json) {
        print_json(&report.base, stdout);
    } else {
        printf("firn %s\n", report.version);
    }
}
