#include "tests/unit/suites.h"

void add_reorder(TCase *tests)
{
    (void)tests;
}
