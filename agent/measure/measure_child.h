/* shoal-agent --child measure: the only process that touches a device.
 *
 *   list     {}                                        ->  {devices, reasons, unusable}   the last two by vendor
 *   open     {device}                                  ->  {target, model, driver}
 *   checks   code of the verifier's kernels            ->  {}
 *   probe    {}                                        ->  {time_ms}
 *   prepare  {key, seed}, code of the reference        ->  {unfit}   also after a failure: no such device could do it
 *   trial    {solver, version, config, effort}, code   ->  {outcome, time_ms, measured_error, message, fit}
 */
#ifndef AGENT_MEASURE_MEASURE_CHILD_H
#define AGENT_MEASURE_MEASURE_CHILD_H

#include "kernels/registry.h"

bool measure_child_run(const struct registry *registry, struct shoal_error *error);

#endif
