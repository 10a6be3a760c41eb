/* libFuzzer's entry points, for the target that FUZZ_TARGET names. Without it, lists the targets.
 * Scratch files go in FUZZ_DIR. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize([[maybe_unused]] int *argc, [[maybe_unused]] char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");
    for (target = fuzz_targets; target->name != nullptr; target++) {
        if (name == nullptr)
            puts(target->name);
        else if (strcmp(name, target->name) == 0)
            break;
    }
    if (name == nullptr)
        exit(EXIT_SUCCESS);
    if (target->name == nullptr || getenv("FUZZ_DIR") == nullptr) {
        fputs("FUZZ_TARGET must name a target, and FUZZ_DIR an empty directory\n", stderr);
        exit(EXIT_FAILURE);
    }
    fuzz_start(getenv("FUZZ_DIR"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    target->run((struct ms_bytes){data, len});
    return 0;
}
