#include "agent/turn.h"

#include <glib.h>

struct turn {
    GMutex lock;
    GCond passed;
    const void *holder, *next;
};

struct turn *turn_new(void)
{
    struct turn *turn = g_rc_box_new0(struct turn);
    g_mutex_init(&turn->lock);
    g_cond_init(&turn->passed);
    return turn;
}

struct turn *turn_ref(struct turn *turn)
{
    return g_rc_box_acquire(turn);
}

static void clear(void *data)
{
    struct turn *turn = data;
    g_mutex_clear(&turn->lock);
    g_cond_clear(&turn->passed);
}

void turn_unref(struct turn *turn)
{
    if (turn)
        g_rc_box_release_full(turn, clear);
}

bool turn_take(struct turn *turn, const void *worker, int milliseconds)
{
    if (!turn)
        return true;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn->lock);
    gint64 due = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    if (!turn->holder)
        turn->holder = worker;
    if (turn->holder != worker)
        turn->next = worker;
    while (turn->holder != worker && g_cond_wait_until(&turn->passed, &turn->lock, due))
        continue;
    return turn->holder == worker;
}

void turn_give_up(struct turn *turn, const void *worker)
{
    if (!turn)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn->lock);
    if (turn->next == worker)
        turn->next = NULL;
    if (turn->holder == worker) {
        turn->holder = g_steal_pointer(&turn->next);
        g_cond_signal(&turn->passed);
    }
}

bool turn_is_wanted(struct turn *turn)
{
    if (!turn)
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn->lock);
    return turn->next != NULL;
}
