#include "emit/mesh.h"

#include "ir/mesh.h"
#include "layout/mesh_prices.h"

static const char *source_text(Context *context, const YlMeshSource *source)
{
    GString *subscripts = context_string(context);
    for (int k = 0; k < MAX(source->rank, 1); k++)
        g_string_append_printf(subscripts, "%s{%d, %ld, %ld}", k ? ", " : "",
                               source->subscripts[k].of, source->subscripts[k].scale,
                               source->subscripts[k].offset);
    return context_printf(
        context, "{%s, %s, %s, %s, %ld, %d, {%s}}", string_literal(context, source->place),
        string_literal(context, source->target),
        source->array ? string_literal(context, source->array) : "NULL",
        source->is_fortran ? "true" : "false", source->shift, source->rank, subscripts->str);
}

static void write_check(Writer *writer, const char *call)
{
    line(writer, "if ((failure = %s)) goto done;", call);
}

static void write_start(Writer *writer)
{
    write_check(writer, "yl_mesh_start(engine)");
    FOR_EACH (MeshMember, member, writer->plan->kernels->mesh->members)
        if (member->is_taken && g_hash_table_contains(writer->names, member->array))
            line(writer, "yl_mesh_take(engine, %s, %d);", name_of(writer, member->array),
                 array_number(writer, member->array));
    line(writer, "yl_mesh_ready(engine);");
}

void write_mesh_step(Writer *writer, const Stmt *stmt)
{
    static const char *const modes[] = {"YL_GATHER", "YL_TAKE", "YL_ADD", "YL_STORE"};
    Context *context = writer->context;
    const MeshStep *step = stmt->mesh;
    const char *var = stmt->var ? name_of(writer, stmt->var) : NULL;
    const char *other = stmt->other ? name_of(writer, stmt->other) : NULL;
    const char *value = stmt->value ? code_of(writer, stmt->value) : NULL;
    bool stores = stmt->mode == INDIRECT_STORE || stmt->mode == INDIRECT_TAKE;
    if (stmt->kind == STMT_INDIRECT)
        line(writer, "yl_mesh_move(engine, %s, %d, %d, &%s, &%s, %s);", modes[stmt->mode],
             step->map->number, step->dimension, var, other,
             stores ? name_of(writer, stmt->where) : "NULL");
    else if (step->kind == MESH_REST)
        line(writer, "yl_mesh_rest(engine);");
    else if (step->kind == MESH_BEGIN)
        line(writer, "yl_mesh_begin(engine, &yl_mesh_table);");
    else if (step->kind == MESH_ROWS)
        write_check(writer, context_printf(
                                context, "yl_mesh_rows(engine, &(YlMeshSource)%s, %s, %s, %s, &%s)",
                                source_text(context, &step->source), other,
                                code_of(writer, stmt->first), code_of(writer, stmt->last), var));
    else if (step->kind == MESH_SIZE)
        line(writer, "yl_mesh_size(engine, %d, %s);", stmt->label, value);
    else if (step->kind == MESH_MAP)
        write_check(writer, context_printf(context, "yl_mesh_map(engine, %d, %s, %s)",
                                           step->map->number, other, value));
    else if (step->kind == MESH_TURNS)
        line(writer, "yl_mesh_turns(engine, %s, %s, &%s);", other, value, var);
    else
        write_start(writer);
}

static void write_axes(Writer *writer, const Mesh *mesh)
{
    line(writer, "static const YlMeshAxis axes[] = {");
    FOR_EACH (Array, array, writer->plan->space.arrays->list) {
        YlMeshAxis axis = {YL_NO_SET, 0};
        FOR_EACH (MeshMember, member, mesh->members)
            axis = member->array == array->var ? member->axis : axis;
        line(writer, "{%d, %d}, /* %s */", axis.set, axis.dimension, name_of(writer, array->var));
    }
    line(writer, "};\n");
}

const char *mesh_table_text(const Plan *plan)
{
    const Mesh *mesh = plan->kernels->mesh;
    Writer writer = writer_new(plan);
    line(&writer, "/* The mesh's sets and maps; yaolayout/mesh_table.h names the columns. */");
    line(&writer, "#include \"yaolayout/mesh.h\"\n");
    line(&writer, "static const YlMeshMap maps[] = {");
    FOR_EACH (MeshMap, map, mesh->maps)
        line(&writer, "{%d, %d, %s},", map->from, map->to,
             source_text(plan->context, &map->source));
    line(&writer, "};\n");
    write_axes(&writer, mesh);
    YlMeshPrices prices = mesh_prices(plan);
    line(&writer, "static const double element_seconds[] = {");
    for (guint s = 0; s < mesh->sets->len; s++)
        line(&writer, "%.6g,", prices.element_seconds[s]);
    line(&writer, "};\n");
    line(&writer,
         "const YlMeshTable yl_mesh_table = {%u, %u, maps, axes, {element_seconds, %.6g, %.6g}};",
         mesh->sets->len, mesh->maps->len, prices.ghost_seconds, prices.neighbour_seconds);
    return writer.text->str;
}
