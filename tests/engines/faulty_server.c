/* Just enough of a graph module on Redis for gdbfuzz to connect. A query that names one of the
 * faults below commits it, so that the sanitizers write their real reports to the log. */
#include <arpa/inet.h>
#include <assert.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int one = 1;
static volatile sig_atomic_t stopping;

static void read_past_the_end(void) {
    char *block = calloc(one, 1);
    printf("%d\n", block[one]);
    free(block);
}

static void add_too_much(void) { printf("%d\n", INT_MAX + one); }

static void check_invariant(void) { assert(one == 2); }

static void lose_blocks(void) {
    for (int i = 0; i < 100; i++) *(volatile char *)malloc(64) = 0;
}

static const char *answer(const char *request) {
    if (strstr(request, "overflow")) read_past_the_end();
    if (strstr(request, "undefined")) add_too_much();
    if (strstr(request, "assertion")) check_invariant();
    if (strstr(request, "leak")) lose_blocks();
    if (!strncmp(request, "MODULE", 6)) return "*1\r\n*4\r\n+name\r\n+graph\r\n+ver\r\n:42201\r\n";
    if (!strncmp(request, "GRAPH.QUERY", 11)) return "*1\r\n*0\r\n";
    if (!strncmp(request, "EXISTS", 6)) return ":0\r\n";
    return "+OK\r\n";
}

/* A request is a count, then a length and a line for each word. */
static void serve(int connection) {
    FILE *input = fdopen(connection, "r");
    char line[256], request[4096];
    while (fgets(line, sizeof line, input)) {
        request[0] = 0;
        for (int words = atoi(line + 1); words > 0; words--)
            if (fgets(line, sizeof line, input) && fgets(line, sizeof line, input))
                strcat(request, line);
        dprintf(connection, "%s", answer(request));
    }
    fclose(input);
}

static void stop(int signal) { stopping = signal; }

int main(int count, char **arguments) {
    struct sockaddr_in address = {.sin_family = AF_INET};
    address.sin_port = htons(atoi(arguments[count - 1]));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 8)) return 1;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop}, NULL);
    signal(SIGPIPE, SIG_IGN);
    while (!stopping) {
        struct pollfd waiting = {.fd = listener, .events = POLLIN};
        if (poll(&waiting, 1, 50) > 0) serve(accept(listener, NULL, NULL));
    }
    return 0;
}
