#include "agent/compile/compile_child.h"

#include "agent/child/serve.h"
#include "core/target.h"
#include "kernels/device/compiler.h"

static bool name(void *state G_GNUC_UNUSED, const struct frame *request, struct frame *reply, struct shoal_error *error)
{
    char text[COMPILER_NAME_SIZE];
    if (!compiler_name((enum shoal_device_kind)(int)json_number(request->head, "kind"), text, error))
        return false;
    json_add_text(reply->head, "name", text);
    return true;
}

static bool compile(void *state G_GNUC_UNUSED, const struct frame *request, struct frame *reply,
                    struct shoal_error *error)
{
    struct shoal_target target;
    struct code code;
    if (!target_read(json_text(request->head, "target"), &target, error) ||
        !compiler_compile(&target, g_bytes_get_data(request->body, NULL), &code, error))
        return false;
    reply->body = g_bytes_new_with_free_func(code.bytes, code.size, free, code.bytes);
    return true;
}

bool compile_child_run(struct shoal_error *error)
{
    static const struct child_action actions[] = {{"name", name}, {"compile", compile}, {0}};
    return child_serve(actions, NULL, error);
}
