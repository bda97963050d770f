/* The test plug-in's own operator: "product:N" multiplies two vectors of N floats, element by element. */
#ifndef TESTS_PLUGIN_PRODUCT_H
#define TESTS_PLUGIN_PRODUCT_H

#include "shoal_plugin.h"

extern const struct shoal_operator product_operator;
extern const struct shoal_solver product_solver;

#endif
