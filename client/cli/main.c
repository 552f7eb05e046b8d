/* firn: finds the command, checks what it was given, and runs it with a client. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "failure.h"
#include "help.h"
#include "print.h"

static bool starts_with_word(const struct command *command, const char *word)
{
    size_t size = strcspn(command->name, " ");
    return strlen(word) == size && strncasecmp(command->name, word, size) == 0;
}

/* Takes the command's name off the front of the operands. nullptr if there is none of that name. */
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
    return nullptr;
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

/* For a failure outside the command's own function. */
static int fail(const struct invocation *invocation, firn_status status)
{
    const struct command *command = invocation->command;
    int code = print_failure(invocation, status);
    return command && command->failure_code ? command->failure_code : code;
}

static int run(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    if (!command) {
        return fail(invocation, refuse_unknown(invocation->operands[0]));
    }
    firn_status status = check(invocation);
    if (!status) {
        status = arguments_open(invocation->arguments, command->cached, &invocation->client);
    }
    if (status) {
        return fail(invocation, status);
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
        invocation.command ? help_print_command(invocation.command) : help_print_overview(stdout);
    } else if (arguments.numbers[OPTION_VERSION] && arguments.word_count == 0) {
        help_print_version(invocation.json);
    } else if (status) {
        code = fail(&invocation, status);
    } else if (arguments.word_count == 0) {
        help_print_overview(stderr);
        code = EXIT_USAGE;
    } else {
        code = run(&invocation);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return fail(&invocation,
                    FAIL(FIRN_DATA_LOSS, "cannot write the output: %s", strerror(errno)));
    }
    return code;
}
