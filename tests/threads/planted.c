/* Two threads use a counter, a queue or two locks, with the fault that the argument names. It shows that the sanitizer,
 * through the shim, reports each fault, and nothing where there is none. */
#include <glib.h>
#include <stdatomic.h>

static const char *fault;
static GMutex locks[2];
static GQueue queue;
static int counter;
static atomic_int turn; /* relaxed, so it orders the threads in time and not for the sanitizer */

static void *work(void *data)
{
    int own = GPOINTER_TO_INT(data);
    while (atomic_load_explicit(&turn, memory_order_relaxed) != own)
        g_thread_yield();
    GMutex *lock = &locks[g_str_equal(fault, "none") ? 0 : own];
    g_mutex_lock(lock);
    if (g_str_equal(fault, "counter") || g_str_equal(fault, "none"))
        counter++;
    if (g_str_equal(fault, "queue") || g_str_equal(fault, "none"))
        g_queue_pop_head(&queue);
    if (g_str_equal(fault, "order")) {
        g_mutex_lock(&locks[1 - own]);
        g_mutex_unlock(&locks[1 - own]);
    }
    g_mutex_unlock(lock);
    atomic_store_explicit(&turn, own + 1, memory_order_relaxed);
    return NULL;
}

int main(int count, char **arguments)
{
    fault = count > 1 ? arguments[1] : "none";
    GThread *other = g_thread_new("other", work, GINT_TO_POINTER(1));
    work(GINT_TO_POINTER(0));
    g_thread_join(other);
    return g_str_equal(fault, "none") && counter != 2;
}
