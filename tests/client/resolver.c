/* Stands in front of libc's getaddrinfo, so that a test decides where one name leads. */
#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char current[256] = "none";

void resolver_set(const char *answer)
{
    pthread_mutex_lock(&mutex);
    snprintf(current, sizeof current, "%s", answer);
    pthread_mutex_unlock(&mutex);
}

[[gnu::visibility("default")]]
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    auto real = (typeof(&getaddrinfo))dlsym(RTLD_NEXT, "getaddrinfo");
    if (!name || strcmp(name, "daemons.test") != 0 || hints->ai_flags & AI_NUMERICHOST) {
        return real(name, service, hints, found);
    }
    char answer[sizeof current], *rest = answer;
    pthread_mutex_lock(&mutex);
    memcpy(answer, current, sizeof answer);
    pthread_mutex_unlock(&mutex);
    while (strcmp(answer, "hang") == 0) {
        pause();
    }
    usleep(10000); /* a real resolver is never as quick as an address */
    int error = strcmp(answer, "none") == 0 ? EAI_NONAME : 0;
    for (; rest && !error; found = error ? found : &(*found)->ai_next) {
        error = real(strsep(&rest, ","), service, hints, found);
    }
    return error;
}
