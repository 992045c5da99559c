#include "emit/slabs.h"

#include "analysis/dealt.h"

/* The last arguments of yl_slab_begin and yl_slab_end, or NULL if every rank needs all of the
 * array. */
static const char *slab_arguments(Writer *writer, Stmt *loop, const Var *array)
{
    Slice slice = slice_of(stmt_elements(writer->context, loop), array, loop->var,
                           stmt_written_vars(writer->context, loop));
    return slice.offset ? context_printf(writer->context, "&yl_share, %d, %s", slice.dimension,
                                         code_of(writer, slice.offset))
                        : NULL;
}

static void collect_index(Stmt *stmt, void *indices)
{
    if (stmt->kind == STMT_FOR)
        g_ptr_array_add(indices, stmt->var);
}

static void write_pragma(Writer *writer, Stmt *loop)
{
    GString *text = g_string_assign(context_string(writer->context),
                                    "#pragma omp parallel for num_threads(yl_share.threads)");
    GPtrArray *indices = list_new(writer->context);
    block_walk(loop->body, collect_index, indices);
    FOR_EACH (Var, var, stmt_written_vars(writer->context, loop))
        if (!var->rank && var != loop->var && !list_has(indices, var))
            g_string_append_printf(text, " firstprivate(%s)", name_of(writer, var));
    line(writer, "%s", text->str);
}

static void write_passes(Writer *writer, Stmt *loop, StmtWriter *write)
{
    bool pushes = stmt_contains(loop, 1U << STMT_PUSH), pops = stmt_contains(loop, 1U << STMT_POP);
    const char *index = name_of(writer, loop->var);
    if (pops)
        line(writer, "yl_unpad_tape(&tape);");
    if (!pushes && !pops)
        write_pragma(writer, loop);
    line(writer,
         loop->step > 0 ? "for (%s %s = yl_share.own_first; %s <= yl_share.own_last; %s++) {"
                        : "for (%s %s = yl_share.own_last; %s >= yl_share.own_first; %s--) {",
         type_name(loop->var->type), index, index, index);
    finish_control(writer, loop, write);
    if (pushes)
        line(writer, "yl_pad_tape(engine, &tape);");
}

void write_dealt_loop(Writer *writer, Stmt *loop, GHashTable *copies, StmtWriter *write)
{
    Context *context = writer->context;
    GPtrArray *written = stmt_written_vars(context, loop),
              *mentioned = stmt_read_vars(context, loop);
    GPtrArray *endings = list_new(context);
    stmt_collect_writes(loop, mentioned);
    line(writer, "/* %s, a share of the passes on each rank */", lines_in_comment(context, loop));
    line(writer, "{");
    line(writer, "const YlDeal yl_share = yl_deal(engine, %s, %s);",
         code_of(writer, loop->step > 0 ? loop->first : loop->last),
         code_of(writer, loop->step > 0 ? loop->last : loop->first));
    FOR_EACH (Var, array, mentioned) {
        if (!array->rank)
            continue;
        const char *copy = fresh_name(writer, context_printf(context, "slab_%s", array->name));
        const char *name = name_of(writer, array), *slab = slab_arguments(writer, loop, array);
        g_hash_table_insert(copies, array, (void *)copy);
        if (slab)
            line(writer, "YlWhole %s = yl_slab_begin(engine, %s, %s);", copy, name, slab);
        else
            line(writer, "YlWhole %s = yl_whole_begin(engine, %s);", copy, name);
        g_ptr_array_add(
            endings,
            list_has(written, array)
                ? context_printf(context, "yl_slab_end(engine, &%s, &%s, %s);", copy, name, slab)
                : context_printf(context, "yl_whole_end(engine, &%s, NULL);", copy));
    }
    write_passes(writer, loop, write);
    FOR_EACH (const char, ending, endings)
        line(writer, "%s", ending);
    line(writer, "}");
}
