#ifndef PERFDB_FLOAT_TEXT_H
#define PERFDB_FLOAT_TEXT_H

enum {
    FLOAT_TEXT_SIZE = 32
};

/* As %g, with more than its 6 digits where it takes more to read back the same float. Returns `text`. */
const char *float_text(float value, char text[FLOAT_TEXT_SIZE]);

#endif
