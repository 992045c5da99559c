#include "layout/machine.h"

#include "ir/json.h"

#include <jansson.h>
#include <string.h>

#define FORMAT_KEY "format"
enum { FORMAT = 1 };

#define KEY(member) #member, offsetof(YlMachine, member)
const MachineKey machine_keys[] = {
    {KEY(cores_per_node), 64, 1, 1e6, GIVEN},
    {KEY(ranks_per_node), 0, 0, 1e6, GIVEN},
    {KEY(memory_bytes_per_node), 256e9, 1, 1e20, GIVEN},
    {KEY(vector_bytes), 32, 32, 64, GIVEN},
    {KEY(operation_seconds), 2.5e-11, 0, 1, FITTED},
    {KEY(divide_seconds), 3e-10, 0, 1, FITTED},
    {KEY(call_seconds), 1.5e-9, 0, 1, FITTED},
    {KEY(access_seconds), 4e-11, 0, 1, FITTED},
    {KEY(shift_seconds), 6e-11, 0, 1, FITTED},
    {KEY(lone_call_seconds), 1e-8, 0, 1, FITTED},
    {KEY(pick_seconds), 1.5e-10, 0, 1, FITTED},
    {KEY(scalar_slowdown), 4, 1, 1e3, FITTED},
    {KEY(serial_operation_seconds), 1.2e-9, 0, 1, FITTED},
    {KEY(operations_in_flight), 256, 1, 1e6, FITTED},
    {KEY(indirect_access_seconds), 7.5e-10, 0, 1, DERIVED},
    {KEY(request_seconds), 4e-8, 0, 1, FITTED},
    {KEY(sum_seconds), 5e-10, 0, 1, FITTED},
    {KEY(row_seconds), 4e-9, 0, 1, FITTED},
    {KEY(launch_seconds), 1e-6, 0, 1, FITTED},
    {KEY(barrier_seconds), 2e-6, 0, 1, FITTED},
    {KEY(core_cache_bytes), 1 << 20, 1, 1e20, GIVEN},
    {KEY(node_cache_bytes), 128 << 20, 1, 1e20, GIVEN},
    {KEY(node_cache_share), 1, 1e-3, 100, FITTED},
    {KEY(core_cache_bandwidth), 300e9, 1, 1e20, FITTED},
    {KEY(cache_bandwidth), 100e9, 1, 1e20, FITTED},
    {KEY(memory_bandwidth), 20e9, 1, 1e20, FITTED},
    {KEY(node_memory_bandwidth), 300e9, 1, 1e20, FITTED},
    {KEY(store_traffic), 1, 0, 10, ADJUSTED},
    {KEY(traffic_overlap), 0.5, 0, 1, ADJUSTED},
    {KEY(tape_traffic), 1, 0, 100, ADJUSTED},
    {KEY(gap_bytes), 400, 0, 1e6, ADJUSTED},
    {KEY(node_latency_seconds), 6e-7, 0, 1e3, FITTED},
    {KEY(node_bandwidth), 5e9, 1, 1e20, FITTED},
    {KEY(network_latency_seconds), 2e-6, 0, 1e3, FITTED},
    {KEY(network_bandwidth), 25e9, 1, 1e20, FITTED},
    {KEY(message_seconds), 5e-7, 0, 1e3, FITTED},
    {KEY(node_overlap), 0.1, 0, 1, GIVEN},
    {KEY(network_overlap), 0.8, 0, 1, FITTED},
    {KEY(compute_scale), 1, 1e-6, 1e6, GIVEN},
    {KEY(communication_scale), 1, 1e-6, 1e6, GIVEN},
    {0},
};

double *machine_value(YlMachine *machine, const MachineKey *key)
{
    return (double *)((char *)machine + key->offset);
}

static void take_value(Context *context, const char *path, const char *name, json_t *value,
                       YlMachine *machine)
{
    const MachineKey *key = machine_keys;
    while (key->name && strcmp(key->name, name) != 0)
        key++;
    const char *advice = "docs/planning.md lists the keys, and `yaolayout calibrate` writes them";
    if (!key->name)
        refuse(context, (Position){0}, advice, "%s has the unknown key \"%s\"", path, name);
    double number = json_number_value(value);
    if (!json_is_number(value) || number < key->least || number > key->greatest)
        refuse(context, (Position){0}, advice, "in %s, \"%s\" must be a number from %g to %g", path,
               name, key->least, key->greatest);
    *machine_value(machine, key) = number;
}

YlMachine machine_read(Context *context, const char *path)
{
    YlMachine machine;
    for (const MachineKey *key = machine_keys; key->name; key++)
        *machine_value(&machine, key) = key->typical;
    if (!path)
        return machine;

    json_error_t error;
    json_t *root = json_load_file(path, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    json_keep(context, root);
    const char *advice = "`yaolayout calibrate -o FILE` writes a machine file";
    if (!root && error.line > 0)
        refuse(context, (Position){path, error.line, error.column}, advice, "%s", error.text);
    if (!root)
        refuse(context, (Position){0}, advice, "%s", error.text);
    if (!json_is_object(root))
        refuse(context, (Position){path, 1, 1}, advice, "a machine file is one JSON object");
    const json_t *format = json_object_get(root, FORMAT_KEY);
    if (format && json_number_value(format) != FORMAT)
        refuse(context, (Position){0}, advice, "%s is not in format %d, which this yaolayout reads",
               path, FORMAT);
    json_object_del(root, FORMAT_KEY);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(root, name, value) take_value(context, path, name, value, &machine);
    return machine;
}

const char *machine_text(Context *context, YlMachine machine)
{
    json_t *root = json_keep(context, json_pack("{si}", FORMAT_KEY, FORMAT));
    for (const MachineKey *key = machine_keys; key->name; key++) {
        double value = *machine_value(&machine, key);
        json_object_set_new(root, key->name, json_real(CLAMP(value, key->least, key->greatest)));
    }
    char *text =
        context_own(context, json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(7)), free);
    return context_printf(context, "%s\n", text);
}
