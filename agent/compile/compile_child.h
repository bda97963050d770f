/* shoal-agent --child compile
 *
 *   name     {kind}             ->  {name}
 *   compile  {target}, source   ->  code
 */
#ifndef AGENT_COMPILE_COMPILE_CHILD_H
#define AGENT_COMPILE_COMPILE_CHILD_H

#include "shoal_error.h"

bool compile_child_run(struct shoal_error *error);

#endif
