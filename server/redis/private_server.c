#include "redis/private_server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hiredis/hiredis.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/log.h"
#include "wire/text.h"

#define SOCKET_NAME "redis.sock"
#define LOG_NAME "redis.log"

enum {
    POLL_US = 5000,
    LOCK_PATIENCE_MS = 1000,
    START_PATIENCE_MS = 120000,
    STOP_PATIENCE_MS = 5000,
    EXIT_NOT_FOUND = 127,
};

struct private_redis {
    int directory;
    pid_t pid; /* 0 when none is running */
    const char *data_dir;
    char *url;
};

static bool refuse(struct error *error, const char *action, const char *path)
{
    error_set(error, STATUS_FAILED_PRECONDITION, "cannot %s the data directory: %s: %s", action,
              strerror(errno), path);
    return false;
}

static bool make_directories(const char *data_dir, struct error *error)
{
    char *path = memory_format("%s/", data_dir);
    bool made = true;
    for (char *slash = path; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = mkdir(path, 0700) == 0 || errno == EEXIST || refuse(error, "create", path);
        *slash = '/';
    }
    free(path);
    return made;
}

/* The server inherits the lock, so one that is still dying with its daemon is waited for. */
static bool lock_directory(struct private_redis *server, struct error *error)
{
    server->directory = open(server->data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (server->directory < 0) {
        return refuse(error, "open", server->data_dir);
    }
    int64_t deadline_ms = clock_boot_ms() + LOCK_PATIENCE_MS;
    while (flock(server->directory, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return refuse(error, "lock", server->data_dir);
        }
        if (clock_boot_ms() > deadline_ms) {
            return error_set(error, STATUS_FAILED_PRECONDITION,
                             "the data directory is in use by another firnd; stop it, or choose "
                             "another --data-dir: %s",
                             server->data_dir);
        }
        usleep(POLL_US);
    }
    return true;
}

/* A socket's path is limited to about 100 bytes. Any directory is that near through /proc. */
static char *url_of(const struct private_redis *server)
{
    char *path = realpath(server->data_dir, nullptr);
    bool usable = path && !strpbrk(path, "%?") &&
                  strlen(path) + sizeof "/" SOCKET_NAME <= sizeof((struct sockaddr_un){}.sun_path);
    char *url = usable ? memory_format("unix://%s/" SOCKET_NAME, path)
                       : memory_format("unix:///proc/self/fd/%d/" SOCKET_NAME, server->directory);
    free(path);
    return url;
}

[[noreturn]]
static void become_server(int directory, int log, pid_t parent)
{
    /* clang-format off */
    char *arguments[] = {
        "redis-server",
        "--port", "0",
        "--unixsocket", SOCKET_NAME,
        "--unixsocketperm", "600",
        "--appendonly", "yes",
        "--appendfsync", "always",
        "--save", "",
        nullptr,
    };
    /* clang-format on */
    sigset_t none;
    sigemptyset(&none);
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
        sigprocmask(SIG_SETMASK, &none, nullptr) != 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0 || fchdir(directory) != 0 ||
        fcntl(directory, F_SETFD, 0) != 0) {
        _exit(EXIT_FAILURE);
    }
    /* Newer servers refuse to start under a locale that is not installed. */
    setenv("LC_ALL", "C", 1);
    execvp(arguments[0], arguments);
    arguments[0] = "valkey-server";
    execvp(arguments[0], arguments);
    _exit(EXIT_NOT_FOUND);
}

static bool spawn(struct private_redis *server, struct error *error)
{
    int log = openat(server->directory, LOG_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (log < 0) {
        return refuse(error, "write in", server->data_dir);
    }
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        become_server(server->directory, log, parent);
    }
    if (child > 0) {
        server->pid = child;
    } else {
        error_set(error, STATUS_UNAVAILABLE, "cannot start redis-server: %s", strerror(errno));
    }
    close(log);
    return child > 0;
}

static bool has_ended(struct private_redis *server, int *status)
{
    if (server->pid != 0 && waitpid(server->pid, status, WNOHANG) != 0) {
        server->pid = 0;
    }
    return server->pid == 0;
}

static bool answers(const struct private_redis *server)
{
    struct timeval timeout = {.tv_sec = 1};
    redisContext *connection =
        memory_required(redisConnectUnixWithTimeout(server->url + strlen("unix://"), timeout));
    redisReply *reply = nullptr;
    if (!connection->err && redisSetTimeout(connection, timeout) == REDIS_OK) {
        reply = redisCommand(connection, "PING");
    }
    bool loaded = reply && reply->type == REDIS_REPLY_STATUS;
    freeReplyObject(reply);
    redisFree(connection);
    return loaded;
}

static bool explain_exit(const struct private_redis *server, int status, struct error *error)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_FOUND) {
        return error_set(error, STATUS_FAILED_PRECONDITION,
                         "--dev needs redis-server or valkey-server on the PATH; on Debian or "
                         "Ubuntu, install the package redis-server");
    }
    char line[300], last_line[sizeof line] = "";
    int fd = openat(server->directory, LOG_NAME, O_RDONLY | O_CLOEXEC);
    FILE *log = fd >= 0 ? fdopen(fd, "r") : nullptr;
    while (log && fgets(line, sizeof line, log)) {
        struct text text = text_trim(text_of(line));
        if (text.size > 0) {
            snprintf(last_line, sizeof last_line, "%.*s", (int)text.size, text.data);
        }
    }
    if (log) {
        fclose(log);
    }
    return error_set(error, STATUS_FAILED_PRECONDITION,
                     "redis-server did not start (%s); see %s/" LOG_NAME, last_line,
                     server->data_dir);
}

static bool await_answer(struct private_redis *server, struct error *error)
{
    int64_t deadline_ms = clock_boot_ms() + START_PATIENCE_MS;
    while (!answers(server)) {
        int status = 0;
        if (has_ended(server, &status)) {
            return explain_exit(server, status, error);
        }
        if (clock_boot_ms() > deadline_ms) {
            return error_set(error, STATUS_UNAVAILABLE,
                             "redis-server did not answer within %d s; see %s/" LOG_NAME,
                             START_PATIENCE_MS / 1000, server->data_dir);
        }
        usleep(POLL_US);
    }
    return true;
}

struct private_redis *private_redis_start(const char *data_dir, struct error *error)
{
    struct private_redis *server = memory_zeroed(sizeof *server);
    server->directory = -1;
    server->data_dir = data_dir;
    if (make_directories(data_dir, error) && lock_directory(server, error)) {
        server->url = url_of(server);
        if (spawn(server, error) && await_answer(server, error)) {
            return server;
        }
    }
    private_redis_stop(server);
    return nullptr;
}

bool private_redis_revive(struct private_redis *server, struct error *error)
{
    if (!has_ended(server, nullptr)) {
        return true;
    }
    log_warning("the private Redis has ended; starting it again");
    return spawn(server, error) && await_answer(server, error);
}

const char *private_redis_url(const struct private_redis *server)
{
    return server->url;
}

void private_redis_stop(struct private_redis *server)
{
    if (!server) {
        return;
    }
    if (server->pid != 0) {
        kill(server->pid, SIGTERM);
    }
    /* Every write is on disk already, so killing it loses nothing. */
    for (int64_t deadline_ms = clock_boot_ms() + STOP_PATIENCE_MS; !has_ended(server, nullptr);) {
        if (clock_boot_ms() > deadline_ms) {
            kill(server->pid, SIGKILL);
        }
        usleep(POLL_US);
    }
    if (server->directory >= 0) {
        close(server->directory);
    }
    free(server->url);
    free(server);
}
