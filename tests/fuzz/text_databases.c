/* MIOpen's text databases. The input is read as a find-db and as a perf-db, with all of `shoal db check`'s lints. */
#include "perfdb/view.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/round_trip.h"

static void check_as(const char *name, const char *data, size_t size)
{
    g_autoptr(perfdb_t) db = read_leniently(fuzz_file(name, data, size));
    if (!db || perfdb_is_empty(db))
        return;
    struct shoal_error error;
    struct file_name format;
    REQUIRE(file_name_read(name, &format, &error), "%s", error.text);
    g_auto(view_t) view = view_of(db, &format, false);
    REQUIRE(view.db->entries->len == db->entries->len, "%s cannot hold all that was read from it", name);
    check_round_trip(db, name);
    check_round_trip(db, "copy.shoal");
}

void fuzz(const char *data, size_t size)
{
    check_as("gfx90a68.HIP.3_5_1.ufdb.txt", data, size);
    check_as("gfx90a68.db.txt", data, size);
}
