/* A runtime whose loading lasts until the file `loading`, which it makes, is removed. */
#include <fcntl.h>
#include <unistd.h>

__attribute__((constructor)) static void wait_for_the_test(void) {
    close(creat("loading", 0600));
    for (int tries = 0; tries < 12000 && !access("loading", F_OK); tries++) usleep(10000);
}

int hipRuntimeGetVersion(int *version) {
    *version = 60200001;
    return 0;
}
