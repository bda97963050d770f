#include "coordinator/store/paging.h"

cJSON *paging_page(double total, cJSON *rows)
{
    cJSON *page = cJSON_CreateObject();
    cJSON_AddItemToObject(page, "total", total < 0 ? cJSON_CreateNull() : cJSON_CreateNumber(total));
    cJSON_AddItemToObject(page, "rows", rows);
    return page;
}

/* Counting what passes a filter would read every row, so it asks for one row more than the page. */
cJSON *paging_query(struct store *store, const char *sql, const char *id, const struct paging *paging, double total,
                    struct shoal_error *error)
{
    g_autofree char *offset = g_strdup_printf("%d", paging->offset);
    g_autofree char *limit = g_strdup_printf("%d", paging->limit + 1);
    cJSON *rows = store_rows(store, sql, PARAMETERS(id, offset, limit, paging->filter), error);
    if (!rows)
        return NULL;
    int count = cJSON_GetArraySize(rows);
    bool counted = count <= paging->limit && (count > 0 || paging->offset == 0);
    cJSON_DeleteItemFromArray(rows, paging->limit);
    return paging_page(counted ? (double)(paging->offset + count) : *paging->filter ? -1 : total, rows);
}
