#include "tests/unit/suites.h"

void add_transposed(TCase *tests)
{
    (void)tests;
}
