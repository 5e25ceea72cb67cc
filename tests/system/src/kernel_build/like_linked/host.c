// A program with plugins. It carries out its arguments in order:
//   open=FILE  close  use=N (the Nth plugin)  library=FILE  thread=STEP  exit=STEP (in an exit handler)
// Any other argument is a step of the plugin in use.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *plugins[4];
static int opened, current;

static void *step(void *text) {
    ((void (*)(const char *))dlsym(plugins[current], "step"))(text);
    return NULL;
}

static void at_exit(int status, void *text) {
    (void)status;
    step(text);
}

static void *open_or_end(const char *file) {
    void *handle = dlopen(file, RTLD_NOW);
    if (!handle) {
        puts(dlerror());
        exit(1);
    }
    return handle;
}

static char *after(const char *start, char *text) {
    return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

int main(int count, char **arguments) {
    setbuf(stdout, NULL);
    for (int i = 1; i < count; i++) {
        char *argument = arguments[i], *value;
        pthread_t thread;
        if ((value = after("open=", argument))) {
            current = opened++;
            plugins[current] = open_or_end(value);
        } else if ((value = after("library=", argument))) {
            open_or_end(value);
        } else if ((value = after("use=", argument))) {
            current = atoi(value);
        } else if ((value = after("exit=", argument))) {
            on_exit(at_exit, value);
        } else if ((value = after("thread=", argument))) {
            pthread_create(&thread, NULL, step, value);
            pthread_join(thread, NULL);
        } else if (after("close", argument)) {
            dlclose(plugins[current]);
            puts("closed");
        } else {
            step(argument);
        }
    }
    return 0;
}
