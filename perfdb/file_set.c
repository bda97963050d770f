#include "perfdb/file_set.h"

#include "core/log.h"
#include "perfdb/file.h"
#include "perfdb/merge.h"

struct member {
    const char *path;
    struct file_name name;
    struct perfdb *db; /* NULL once it is merged */
};

static void clear_member(void *member)
{
    perfdb_free(((struct member *)member)->db);
}

static struct member *member_at(const GArray *members, guint index)
{
    return &g_array_index(members, struct member, index);
}

static bool settle_targets(const struct file_set *set, const GArray *members, struct shoal_error *error)
{
    const struct member *named = NULL;
    for (guint i = 0; i < members->len; i++) {
        const struct member *member = member_at(members, i);
        if (!set->one_target && !set->target && !*member->db->target)
            return shoal_fail(error, "the name %s tells no target: give it with --target, such as gfx90a68",
                              member->path);
        if (!named && *member->db->target)
            named = member;
        if (named && (set->one_target || set->target) && *member->db->target &&
            !g_str_equal(named->db->target, member->db->target))
            return shoal_fail(error, "%s is for %s, and %s for %s: targets cannot be mixed", named->path,
                              named->db->target, member->path, member->db->target);
    }
    const char *target = set->target ? set->target : (set->one_target && named ? named->db->target : NULL);
    for (guint i = 0; target && i < members->len; i++)
        member_at(members, i)->db->target = perfdb_intern(member_at(members, i)->db, target);
    return true;
}

static bool check_contents(const GArray *members, struct shoal_error *error)
{
    bool any = false;
    for (guint i = 0; i < members->len; i++) {
        const struct member *member = member_at(members, i);
        any = any || !perfdb_is_empty(member->db);
        if (perfdb_is_empty(member->db))
            log_warning("%s holds nothing: expected %s", member->path, file_format_contents(member->name.format));
    }
    return any || shoal_fail(error, "found no entry and no kernel, so nothing was done");
}

static bool holds_params_of(const struct member *params, const struct member *times)
{
    return times->name.format == FILE_FIND_DB &&
           (params->name.format == FILE_PERF_DB || params->name.format == FILE_PERF_DB_SQLITE) &&
           params->name.stem_length == times->name.stem_length &&
           strncmp(params->path, times->path, times->name.stem_length) == 0;
}

/* Only times depend on the back end. */
static bool check_alike(const GPtrArray *group, bool *opencl, struct shoal_error *error)
{
    const struct member *timed = NULL;
    const struct member *versioned = NULL;
    bool warned = false;
    for (guint i = 0; i < group->len; i++) {
        const struct member *member = group->pdata[i];
        if (member->name.format == FILE_FIND_DB || member->name.format == FILE_SHOAL) {
            if (timed && timed->db->opencl != member->db->opencl)
                return shoal_fail(error,
                                  "%s and %s are of MIOpen's two back ends, HIP and OpenCL, which cannot be mixed",
                                  timed->path, member->path);
            timed = member;
        }
        if (!*member->name.version)
            continue;
        if (versioned && !warned && !g_str_equal(versioned->name.version, member->name.version)) {
            log_warning("%s and %s are of different versions of MIOpen, whose times and params may not be comparable",
                        versioned->path, member->path);
            warned = true;
        }
        versioned = member;
    }
    *opencl = (timed ? timed : (const struct member *)group->pdata[0])->db->opencl;
    return true;
}

/* Merges the members that have the target of the one at `first`. */
static struct perfdb *merge_group(const GArray *members, guint first, bool prefer_last, struct shoal_error *error)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (guint i = first; i < members->len; i++)
        if (member_at(members, i)->db &&
            g_str_equal(member_at(members, i)->db->target, member_at(members, first)->db->target))
            g_ptr_array_add(group, member_at(members, i));
    bool opencl = false;
    if (!check_alike(group, &opencl, error))
        return NULL;
    g_autofree struct merge_part *parts = g_new(struct merge_part, group->len);
    for (guint i = 0; i < group->len; i++) {
        struct member *member = group->pdata[i];
        parts[i] = (struct merge_part){g_steal_pointer(&member->db), -1};
        for (guint j = 0; j < group->len; j++)
            if (holds_params_of(group->pdata[j], member))
                parts[i].params_from = (int)j;
    }
    struct perfdb *db = perfdb_merge(parts, group->len, prefer_last);
    db->opencl = opencl;
    return db;
}

GPtrArray *file_set_read(const struct file_set *set, struct shoal_error *error)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
    g_array_set_clear_func(members, clear_member);
    struct flaws flaws = flaws_logged(set->skip_bad);
    for (char *const *path = set->paths; *path; path++) {
        struct member member = {*path, .db = perfdb_file_read(*path, &flaws, error)};
        g_array_append_val(members, member);
        if (!member.db || !file_name_read(*path, &member_at(members, members->len - 1)->name, error))
            return NULL;
    }
    if (!settle_targets(set, members, error) || !flaws_conclude(&flaws, error) || !check_contents(members, error))
        return NULL;
    g_autoptr(GPtrArray) dbs = g_ptr_array_new_with_free_func((GDestroyNotify)perfdb_free);
    for (guint i = 0; i < members->len; i++) {
        if (!member_at(members, i)->db)
            continue;
        struct perfdb *db = merge_group(members, i, set->prefer_last, error);
        if (!db)
            return NULL;
        g_ptr_array_add(dbs, db);
    }
    return g_steal_pointer(&dbs);
}
