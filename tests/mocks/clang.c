/* Stands in for the HIP SDK's clang++.exe. It lists its arguments in arguments.txt, and hands over
   canned.hsaco as its output. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **arguments) {
    for (int i = 1; i + 1 < count; i++) {
        if (strcmp(arguments[i], "-o")) continue;
        FILE *list = fopen("arguments.txt", "wb");
        if (!list) return 1;
        for (int j = 0; j < count; j++) fprintf(list, "%s\n", arguments[j]);
        return fclose(list) || !CopyFileA("canned.hsaco", arguments[i + 1], FALSE);
    }
    puts("clang version 19.0.0");
    return 0;
}
