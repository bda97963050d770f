#include "kernels/conv/operator.h"
#include "kernels/conv/solvers.h"

const struct shoal_plugin shoal_builtins = {
    .abi = SHOAL_PLUGIN_ABI,
    .solvers = (const struct shoal_solver *const[]){CONV_SOLVERS, NULL},
    .operators = (const struct shoal_operator *const[]){&conv_operator, NULL},
};
