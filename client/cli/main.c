/* firn: finds the command, checks what it was given, and runs it with a client. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "failure.h"
#include "print.h"
#include "reports.pb-c.h"

static bool starts_with_word(const struct command *command, const char *word)
{
    size_t size = strcspn(command->name, " ");
    return strlen(word) == size && strncasecmp(command->name, word, size) == 0;
}

/* Takes the command's name off the front of the operands. NULL if there is none of that name. */
static const struct command *find_command(struct invocation *invocation)
{
    char **words = invocation->operands;
    for (const struct command *command = commands; command->name && words[0]; command++) {
        const char *second = strchr(command->name, ' ');
        if (starts_with_word(command, words[0]) &&
            (!second || (words[1] && strcasecmp(second + 1, words[1]) == 0))) {
            invocation->operands += second ? 2 : 1;
            invocation->operand_count -= second ? 2 : 1;
            return command;
        }
    }
    return NULL;
}

static firn_status refuse_unknown(const char *word)
{
    char members[128] = "";
    for (const struct command *command = commands; command->name; command++) {
        if (starts_with_word(command, word)) {
            size_t used = strlen(members);
            snprintf(members + used, sizeof members - used, ",%s", strchr(command->name, ' '));
        }
    }
    return members[0]
               ? FAIL(FIRN_INVALID_ARGUMENT, "%s goes on with one of:%s", word, members + 1)
               : FAIL(FIRN_INVALID_ARGUMENT, "unknown command \"%s\"; see firn --help", word);
}

static void print_overview(FILE *out)
{
    fputs("Usage: firn [OPTION]... COMMAND\n"
          "Gets unique IDs and safe retries from firnd.\n\nCommands:\n",
          out);
    for (const struct command *command = commands; command->name; command++) {
        int width = fprintf(out, "  %s %s", command->name, command->usage);
        fprintf(out, "%*s%s\n", 33 - width, "", command->summary);
    }
    fputs("\nOptions of every command (firn COMMAND --help lists its own):\n", out);
    arguments_describe(COMMON_OPTIONS, out);
    fputs("\nExit codes: 0 done, 2 bad input, 3 no daemon could serve it, 4 not found, 5 not "
          "allowed,\n"
          "6 refused as things stand, 7 the answer is no (denied, conflict...), 1 anything else.\n",
          out);
}

static void print_help(const struct command *command)
{
    printf("Usage: firn %s", command->name);
    for (size_t name = 0; name < OPTION_TOTAL; name++) {
        if (command->required >> name & 1) {
            printf(" --%s %s", option_rows[name].name, option_rows[name].placeholder);
        }
    }
    printf(" [OPTION]...%s%s\n  %s\n\nOptions:\n", *command->usage ? " " : "", command->usage,
           command->summary);
    arguments_describe(command->options | COMMON_OPTIONS, stdout);
}

static void print_version(bool json)
{
    Report__Version report = REPORT__VERSION__INIT;
    report.version = FIRN_VERSION;
    if (json) {
        print_json(&report.base, stdout);
    } else {
        printf("firn %s\n", report.version);
    }
}

static firn_status check(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    uint64_t given = invocation->arguments->given;
    uint64_t foreign = given & ~(command->options | (COMMON_OPTIONS & ~WITH(VERSION)));
    uint64_t missing = command->required & ~given;
    if (foreign || missing) {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s %s --%s; see firn %s --help", command->name,
                    foreign ? "does not take" : "needs",
                    option_rows[__builtin_ctzll(foreign ? foreign : missing)].name, command->name);
    }
    if (invocation->operand_count > command->most_operands) {
        return FAIL(FIRN_INVALID_ARGUMENT, "unexpected \"%s\"; see firn %s --help",
                    invocation->operands[command->most_operands], command->name);
    }
    return invocation->operand_count < command->least_operands
               ? FAIL(FIRN_INVALID_ARGUMENT, "%s needs %s", command->name, command->usage)
               : FIRN_OK;
}

static int run(struct invocation *invocation, firn_status status)
{
    const struct arguments *arguments = invocation->arguments;
    const struct command *command = invocation->command;
    if (!status && !command) {
        status = refuse_unknown(invocation->operands[0]);
    }
    status = status ? status : check(invocation);
    bool cached = command && command->run == bench_run;
    status = status ? status : arguments_open(arguments, cached, &invocation->client);
    if (status) {
        int code = print_failure(invocation, status);
        return command && command->run == once_run ? EXIT_ONCE_FAILED : code;
    }
    int code = command->run(invocation);
    firn_close(invocation->client);
    return code;
}

int main(int argc, char **argv)
{
    struct arguments arguments;
    firn_status status = arguments_read(&arguments, argc, argv);
    bool says_help = arguments.word_count > 0 && strcasecmp(arguments.words[0], "help") == 0;
    struct invocation invocation = {.arguments = &arguments,
                                    .operands = arguments.words + says_help,
                                    .operand_count = arguments.word_count - says_help,
                                    .json = arguments.numbers[OPTION_JSON]};
    invocation.command = find_command(&invocation);

    int code = 0;
    if (arguments.numbers[OPTION_HELP] || says_help) {
        invocation.command ? print_help(invocation.command) : print_overview(stdout);
    } else if (arguments.numbers[OPTION_VERSION] && arguments.word_count == 0) {
        print_version(invocation.json);
    } else if (!status && arguments.word_count == 0) {
        print_overview(stderr);
        code = EXIT_USAGE;
    } else {
        code = run(&invocation, status);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        failure_record("cannot write the output: %s", strerror(errno));
        print_failure(&invocation, FIRN_DATA_LOSS);
        return invocation.command && invocation.command->run == once_run ? EXIT_ONCE_FAILED
                                                                         : EXIT_OTHER;
    }
    return code;
}
