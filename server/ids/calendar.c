#include "ids/calendar.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>

#include "base/memory.h"
#include "wire/text.h"

enum {
    DAY_S = 24 * 60 * 60,
    MAX_ZONE_BYTES = 64,
    /* Midwinter in each hemisphere, in 2025. Part of the stored format, through {time}. */
    JANUARY_15_S = 1736942400,
    JULY_15_S = 1752580800,
};

static char zone[MAX_ZONE_BYTES + 1] = "UTC";
static int64_t fixed_offset_ms;

/* Callers go back and forth between today and the days around it. */
static thread_local struct day recent_days[4];
static thread_local size_t days_found;

static struct tm local_time(time_t unix_s)
{
    struct tm parts = {};
    localtime_r(&unix_s, &parts);
    return parts;
}

/* Adds "/NAME" to `path`, as its directory spells that name. */
static bool descend(char path[PATH_MAX], const char *name)
{
    DIR *directory = opendir(path);
    if (!directory) {
        return false;
    }
    const struct dirent *entry;
    do {
        entry = readdir(directory);
    } while (entry && (entry->d_name[0] == '.' || strcasecmp(entry->d_name, name) != 0));
    bool found = entry != nullptr;
    if (found) {
        size_t used = strlen(path);
        snprintf(path + used, PATH_MAX - used, "/%s", entry->d_name);
    }
    closedir(directory);
    return found;
}

static bool is_zone_file(const char *path)
{
    char magic[4];
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return false;
    }
    bool is_zone = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", 4) == 0;
    fclose(file);
    return is_zone;
}

/* Extends `path`, the database's directory, to the file of the zone `name`. */
static bool find_zone(char path[PATH_MAX], struct text name)
{
    /* These are in the database too, but differ between hosts or count leap seconds. */
    static const char *const impostors[] = {"localtime", "posixrules", "posix", "right", "Factory"};
    char copy[MAX_ZONE_BYTES + 1];
    if (name.size > MAX_ZONE_BYTES) {
        return false;
    }
    snprintf(copy, sizeof copy, "%.*s", (int)name.size, name.data);
    for (char *rest = copy; rest;) {
        const char *part = strsep(&rest, "/");
        for (size_t i = 0; i < COUNT_OF(impostors); i++) {
            if (strcasecmp(part, impostors[i]) == 0) {
                return false;
            }
        }
        if (!descend(path, part)) {
            return false;
        }
    }
    return is_zone_file(path);
}

static void adopt_zone(const char *name, const char *tz)
{
    snprintf(zone, sizeof zone, "%.*s", MAX_ZONE_BYTES, name);
    setenv("TZ", tz, 1);
    tzset();
    /* Not tm_isdst: builds of tzdata disagree on which of Ireland's offsets is the standard one. */
    fixed_offset_ms =
        1000 * MIN(local_time(JANUARY_15_S).tm_gmtoff, local_time(JULY_15_S).tm_gmtoff);
    memset(recent_days, 0, sizeof recent_days);
}

/* libc takes a name that it cannot find for UTC, and "UTC+7" for seven hours west, in silence. */
bool calendar_set_zone(const char *name, struct error *error)
{
    struct text wanted = text_trim(text_of(name));
    if (wanted.size == 3 && strncasecmp(wanted.data, "UTC", 3) == 0) {
        adopt_zone("UTC", "UTC0"); /* needs no tzdata */
        return true;
    }
    const char *database = getenv("TZDIR");
    database = database && *database ? database : "/usr/share/zoneinfo";
    char tz[1 + PATH_MAX] = ":";
    char *path = tz + 1;
    snprintf(path, PATH_MAX, "%s", database);
    if (find_zone(path, wanted)) {
        adopt_zone(path + strlen(database) + 1, tz);
        return true;
    }
    snprintf(path, PATH_MAX, "%s", database);
    if (!find_zone(path, text_of("UTC"))) {
        return error_set(error, STATUS_FAILED_PRECONDITION,
                         "time zone \"%.100s\" needs the zone files in %s; install tzdata", name,
                         database);
    }
    return error_set(error, STATUS_INVALID_ARGUMENT,
                     "unknown time zone \"%.100s\"; give an IANA name such as \"Asia/Bangkok\"%s",
                     name, strpbrk(name, "+-") ? ", not an offset" : "");
}

const char *calendar_zone()
{
    return zone;
}

int64_t calendar_fixed_offset_ms()
{
    return fixed_offset_ms;
}

static time_t whole_seconds(int64_t unix_ms)
{
    return unix_ms / 1000 - (unix_ms % 1000 < 0);
}

/* The last second, going from `inside` toward `outside`, that has the date of `inside`. It is
 * searched for because some days have no midnight and others have two. */
static time_t edge_of_day(time_t inside, time_t outside)
{
    int day = local_time(inside).tm_mday;
    while (llabs(outside - inside) > 1) {
        time_t middle = inside + (outside - inside) / 2;
        if (local_time(middle).tm_mday == day) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    return inside;
}

struct day calendar_day(int64_t unix_ms)
{
    for (size_t i = 0; i < COUNT_OF(recent_days); i++) {
        if (unix_ms >= recent_days[i].start_ms && unix_ms < recent_days[i].end_ms) {
            return recent_days[i];
        }
    }
    time_t unix_s = whole_seconds(unix_ms);
    struct tm parts = local_time(unix_s);
    struct day day = {
        .date = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday},
        .start_ms = edge_of_day(unix_s, unix_s - 2 * DAY_S) * 1000,
        .end_ms = (edge_of_day(unix_s, unix_s + 2 * DAY_S) + 1) * 1000,
    };
    recent_days[days_found++ % COUNT_OF(recent_days)] = day;
    return day;
}

static struct tm utc_time(int64_t unix_ms, unsigned *milliseconds)
{
    time_t unix_s = whole_seconds(unix_ms);
    struct tm parts = {};
    gmtime_r(&unix_s, &parts);
    *milliseconds = (unsigned)(unix_ms % 1000 + 1000) % 1000;
    return parts;
}

void calendar_format(int64_t unix_ms, char text[CALENDAR_TEXT_BYTES])
{
    unsigned milliseconds;
    struct tm parts = utc_time(unix_ms, &milliseconds);
    size_t size = strftime(text, CALENDAR_TEXT_BYTES, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(text + size, CALENDAR_TEXT_BYTES - size, ".%03uZ", milliseconds);
}

uint64_t calendar_to_digits(int64_t unix_ms)
{
    unsigned milliseconds;
    struct tm parts = utc_time(unix_ms, &milliseconds);
    int date = (parts.tm_year + 1900) * 10000 + (parts.tm_mon + 1) * 100 + parts.tm_mday;
    int clock = parts.tm_hour * 10000 + parts.tm_min * 100 + parts.tm_sec;
    return ((uint64_t)date * 1000000 + (uint64_t)clock) * 1000 + milliseconds;
}

bool calendar_from_digits(uint64_t digits, int64_t *unix_ms)
{
    int date = (int)(digits / 1000000000 % 100000000);
    int clock = (int)(digits / 1000 % 1000000);
    struct tm parts = {
        .tm_year = date / 10000 - 1900,
        .tm_mon = date / 100 % 100 - 1,
        .tm_mday = date % 100,
        .tm_hour = clock / 10000,
        .tm_min = clock / 100 % 100,
        .tm_sec = clock % 100,
    };
    *unix_ms = timegm(&parts) * 1000 + (int64_t)(digits % 1000);
    return calendar_to_digits(*unix_ms) == digits;
}
