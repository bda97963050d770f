/* In the place of libFuzzer: runs a target once on each file that is named, with any compiler. */
#include "tests/fuzz/fuzz.h"

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        g_autofree char *data = NULL;
        gsize size = 0;
        fprintf(stderr, "%s\n", paths[i]);
        REQUIRE(g_file_get_contents(paths[i], &data, &size, NULL), "cannot read it");
        LLVMFuzzerTestOneInput((const unsigned char *)data, size);
    }
    return count > 1 ? 0 : 2;
}
