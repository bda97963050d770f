#include "agent/job/self_test.h"

#include "core/error.h"
#include "kernels/plan.h"
#include "kernels/space.h"

static const char key[] = "16-10-10-3x3-16-8-8-2-0x0-1x1-1x1-0-NCHW-FP32-F";

static bool try_config(const struct job_tools *tools, const struct shoal_solver *solver, const struct problem *problem,
                       const struct shoal_config *config, struct shoal_error *error)
{
    const struct toolchain *toolchain = &measurer_facts(tools->measurer)->toolchain;
    SCOPED_PLAN plan = {0};
    solver->plan(problem->data, &toolchain->target, config, &plan);
    struct compilation *compilation = pool_request(tools->pool, toolchain, &plan);
    GBytes *code = NULL;
    struct measurement measurement;
    bool measured = compilation_wait(compilation, &code, error) == OUTCOME_OK &&
                    measurer_trial(tools->measurer, solver, config, code, &(struct effort){.samples = 1}, &measurement,
                                   error) == MEASURER_READY;
    compilation_release(compilation);
    return measured && (measurement.outcome == OUTCOME_OK ||
                        shoal_fail(error, "%s: %s", outcome_name(measurement.outcome), measurement.message.text));
}

bool self_test_run(const struct job_tools *tools, struct shoal_error *error)
{
    const struct shoal_target *target = &measurer_facts(tools->measurer)->toolchain.target;
    const struct shoal_solver *solver =
        registry_solver(tools->registry, target->kind == SHOAL_CPU ? "cpu_gemm" : "gpu_gemm");
    struct problem problem;
    struct space space;
    const struct shoal_operator *operation = registry_read_key(tools->registry, key, &problem, error);
    if (!operation || !space_list(solver, problem.data, target, &space, error))
        return false;
    measurer_set_problem(tools->measurer, operation, &problem);
    bool sound = space.count == 0 || try_config(tools, solver, &problem, &space.configs[space.default_index], error);
    space_clear(&space);
    return sound || fail_within(error, "it fails its self-test");
}
