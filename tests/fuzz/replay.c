/* Runs a fuzz target on each file in a folder, without libFuzzer. */
#include "fuzz.h"

#include <glib.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    g_autoptr(GDir) folder = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
    if (!folder) {
        g_printerr("usage: %s CORPUS-FOLDER\n", argv[0]);
        return EXIT_FAILURE;
    }
    unsigned count = 0;
    for (const char *name; (name = g_dir_read_name(folder)); count++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        g_autofree char *content = NULL;
        size_t size = 0;
        g_print("%s\n", path);
        if (!g_file_get_contents(path, &content, &size, NULL))
            return EXIT_FAILURE;
        /* With no terminator after it, a sanitizer sees a read past the end. */
        g_autofree uint8_t *exact = g_memdup2(content, MAX(size, 1));
        LLVMFuzzerTestOneInput(exact, size);
    }
    return count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
