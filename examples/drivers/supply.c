/* A resident driver with no library: it reads a line of JSON for each call, and writes one back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows the first `start` in the request. That is enough for names and numbers; for any text, use a JSON library. */
static const char *after(const char *request, const char *start) {
    const char *found = strstr(request, start);
    return found ? found + strlen(start) : "";
}

static int is_call_of(const char *request, const char *function) {
    const char *name = after(request, "\"call\":\"");
    return strncmp(name, function, strlen(function)) == 0 && name[strlen(function)] == '"';
}

int main(void) {
    double volts = 0; /* A real driver would open its instrument here. */
    char *request = NULL, *end;
    size_t room = 0;
    while (getline(&request, &room, stdin) > 0) {
        printf("{\"id\":%lld,", atoll(after(request, "\"id\":")));
        if (is_call_of(request, "set_volts")) {
            const char *argument = after(request, "\"args\":[\"");
            double wanted = strtod(argument, &end);
            if (end == argument || *end != '"') {
                puts("\"error\":\"set_volts needs a number\"}");
            } else if (wanted >= 0 && wanted <= 50) {
                volts = wanted;
                fprintf(stderr, "set to %g V\n", volts); /* Standard error is the step's log. */
                puts("\"result\":0}");
            } else {
                puts("\"result\":3,\"message\":\"voltage refused\"}");
            }
        } else if (is_call_of(request, "volts")) {
            printf("\"result\":0,\"value\":%g}\n", volts);
        } else {
            puts("\"error\":\"there is no such function\"}");
        }
        fflush(stdout);
    }
    free(request); /* The end of input asks it to close. */
    return 0;
}
