#include "agent/job/keepsakes.h"

#include "agent/link/upload.h"
#include "kernels/plan.h"

cJSON *keepsakes_upload(const struct tuning *tuning, const struct candidate *finalist)
{
    cJSON *digests = cJSON_CreateArray();
    struct shoal_error error;
    SCOPED_PLAN plan = {0};
    GBytes *code = NULL;
    char name[CODE_NAME_SIZE];
    tuning_plan(tuning, finalist->proposal, &plan);
    g_autofree char *source = plan_text(&plan, &tuning->toolchain->target, &error);
    if (!source || compilation_wait(finalist->compilation, &code, &error) != OUTCOME_OK)
        return digests;
    compiler_code_name(&tuning->toolchain->target, source, name);
    char *digest = g_hash_table_lookup(tuning->tools->uploaded, name);
    if (!digest) {
        g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, code);
        struct perfdb_kernel kernel = {name, tuning->toolchain->compiler, hash, .blob = g_bytes_get_data(code, NULL),
                                       .blob_size = g_bytes_get_size(code)};
        digest = upload_kernel(tuning->lease, &kernel);
        g_hash_table_insert(tuning->tools->uploaded, g_strdup(name), digest);
    }
    if (digest)
        cJSON_AddItemToArray(digests, cJSON_CreateString(digest));
    return digests;
}
