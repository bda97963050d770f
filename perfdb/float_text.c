#include "perfdb/float_text.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

const char *float_text(float value, char text[FLOAT_TEXT_SIZE])
{
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, FLOAT_TEXT_SIZE, "%.*g", digits, value);
        if (strtof(text, NULL) == value)
            break;
    }
    return text;
}
