#include "observe/process.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <event2/buffer.h>

#include "base/memory.h"

static double cpu_seconds()
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double resident_bytes()
{
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) {
        return -1;
    }
    char line[128];
    const char *pages = fgets(line, sizeof line, file) ? strchr(line, ' ') : nullptr;
    fclose(file);
    return pages ? strtod(pages, nullptr) * getpagesize() : -1;
}

static double open_descriptors()
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory) {
        return -1;
    }
    int count = -3; /* ".", ".." and the directory itself */
    while (readdir(directory)) {
        count++;
    }
    closedir(directory);
    return count;
}

static double max_descriptors()
{
    return (double)sysconf(_SC_OPEN_MAX);
}

void process_write_metrics(struct evbuffer *out)
{
    static const struct {
        const char *name, *type, *help;
        double (*read)();
    } figures[] = {
        {"cpu_seconds_total", "counter", "Processor time used.", cpu_seconds},
        {"resident_memory_bytes", "gauge", "Resident memory.", resident_bytes},
        {"open_fds", "gauge", "Open file descriptors.", open_descriptors},
        {"max_fds", "gauge", "The limit on open file descriptors.", max_descriptors},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const char *name = figures[i].name;
        double value = figures[i].read();
        if (value >= 0) {
            evbuffer_add_printf(out, "# HELP process_%s %s\n", name, figures[i].help);
            evbuffer_add_printf(out, "# TYPE process_%s %s\n", name, figures[i].type);
            evbuffer_add_printf(out, "process_%s %.15g\n", name, value);
        }
    }
}
