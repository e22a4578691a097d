#include "job/column_names.h"

#include "job/record_layout.h"

/* One table serves every question: a key says what is asked, of which input, about which name. */
typedef struct RtColumnNames {
    GHashTable *columns;
    GHashTable *pairs;
    size_t count; /* towards the limit, which look-ups and twins do not count against */
} Names;

typedef enum {
    DECLARED = 'd',
    DECLARED_AS_READ = 'r',
    IMPLIED = 'i',
    NEAREST = 'n',
    NEAREST_OR_LACKING = 'o'
} NameSet;

Names *rt_column_names_new(RtPool *scratch)
{
    Names *names = rt_pool_make(scratch, Names);
    GHashTable **tables[] = {&names->columns, &names->pairs};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] =
            rt_pool_keep(scratch, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         (GDestroyNotify)g_hash_table_unref);
    return names;
}

bool rt_first_time(RtLoader *loader, const void *set, const void *member)
{
    return g_hash_table_add(loader->names->pairs, g_strdup_printf("%p %p", set, member));
}

bool rt_first_mention(RtLoader *loader, const void *set, const char *name)
{
    return g_hash_table_add(loader->names->pairs, g_strdup_printf("%p:%s", set, name));
}

static RtColumn *new_column(RtLoader *loader, const RtInput *input, const char *name,
                            RtSource source, unsigned line)
{
    RtColumn *column = rt_pool_make(loader->pool, RtColumn);
    *column = (RtColumn){
        .index = loader->job->columns->len,
        .name = rt_pool_copy(loader->pool, name),
        .input = input,
        .line = line,
        .source = source,
        .rules = {.decimal = ".", .scale = -1},
        .shown = column,
        .layout = {.pad = " "},
        .empty = loader->job->output.empty,
        .null = loader->job->output.null,
    };
    g_ptr_array_add(loader->job->columns, column);
    if (source == RT_SOURCE_READ)
        g_ptr_array_add(input->read, column);
    return column;
}

RtColumn *rt_add_column(RtLoader *loader, const RtInput *input, const char *name, RtSource source,
                        unsigned line)
{
    if (++loader->names->count <= RT_MOST_COLUMNS)
        return new_column(loader, input, name, source, line);
    rt_load_fail(loader, line, "the job has too many columns; the limit is 16,384");
    return NULL;
}

static RtColumn *new_derived(RtLoader *loader, const RtInput *input, const RtColumn *of,
                             RtSource source)
{
    RtColumn *original = new_column(loader, input, of->name, source, of->line);
    original->original = of;
    original->is_total = of->is_total;
    original->as = of->as;
    original->empty = of->empty;
    original->null = of->null;
    return original;
}

void rt_add_formatted_column(RtLoader *loader, RtColumn *column)
{
    column->shown = new_derived(loader, column->input, column, RT_SOURCE_FORMATTED);
}

/* Names match as they do in a header: `loosely` ignores case and normal form. */
static char *key_of(NameSet set, const RtInput *input, const char *name, bool loosely)
{
    g_autofree char *folded = loosely ? g_utf8_casefold(name, -1) : NULL;
    g_autofree char *normal = loosely ? g_utf8_normalize(folded, -1, G_NORMALIZE_NFC) : NULL;
    return g_strdup_printf("%c%d%zu %s", set, loosely, input->index,
                           loosely ? g_strstrip(normal) : name);
}

static void add_name(RtLoader *loader, NameSet set, RtColumn *column, bool loosely)
{
    g_autofree char *key = key_of(set, column->input, column->name, loosely);
    const RtColumn *earlier = g_hash_table_lookup(loader->names->columns, key);
    if (!earlier || (column->source == RT_SOURCE_SQL && earlier->source != RT_SOURCE_SQL))
        g_hash_table_insert(loader->names->columns, g_steal_pointer(&key), column);
}

static RtColumn *find_name(RtLoader *loader, NameSet set, const RtInput *input, const char *name)
{
    g_autofree char *exact = key_of(set, input, name, false);
    RtColumn *column = g_hash_table_lookup(loader->names->columns, exact);
    if (column)
        return column;
    g_autofree char *loose = key_of(set, input, name, true);
    return g_hash_table_lookup(loader->names->columns, loose);
}

void rt_declare_column(RtLoader *loader, RtColumn *column)
{
    column->is_declared = true;
    for (int loosely = 0; loosely <= 1; loosely++) {
        add_name(loader, DECLARED, column, loosely);
        if (column->source != RT_SOURCE_SQL)
            add_name(loader, DECLARED_AS_READ, column, loosely);
    }
}

const RtColumn *rt_declared_column(RtLoader *loader, const RtInput *input, const char *name)
{
    return find_name(loader, DECLARED, input, name);
}

const RtColumn *rt_namesake(RtLoader *loader, const RtColumn *column)
{
    const RtColumn *declared = find_name(loader, DECLARED, column->input, column->name);
    return declared ? declared : column;
}

bool rt_input_has_names(const RtInput *input)
{
    return input->format->has_names && input->header;
}

const RtInput *rt_common_input(const RtInput *a, const RtInput *b)
{
    while (a->parent && !rt_input_is_within(b, a))
        a = a->parent;
    return a;
}

const RtInput *rt_find_input(const RtLoader *loader, const char *name, size_t size)
{
    for (guint i = 0; i < loader->job->inputs->len; i++) {
        const RtInput *input = loader->job->inputs->pdata[i];
        const char *own = input->info.name;
        if (own && strlen(own) == size && memcmp(own, name, size) == 0)
            return input;
    }
    return NULL;
}

const RtInput *rt_input_of_name(const RtLoader *loader, const char *name)
{
    size_t prefix = strcspn(name, ".");
    return name[prefix] ? rt_find_input(loader, name, prefix) : NULL;
}

void rt_refuse_column(RtLoader *loader, const RtInput *input, const char *name, unsigned line)
{
    enum { MOST_SHOWN = 12 };
    GPtrArray *known = rt_pool_list(loader->scratch);
    for (guint i = 0; i < loader->declared->len && known->len <= MOST_SHOWN; i++) {
        const RtColumn *column = loader->declared->pdata[i];
        if (column->input == input && rt_namesake(loader, column) == column)
            g_ptr_array_add(known, known->len < MOST_SHOWN ? (char *)column->name : "another");
    }
    const char *const *own = input->format->own_columns;
    if (own)
        for (g_ptr_array_set_size(known, 0); *own; own++)
            g_ptr_array_add(known, (char *)*own);
    const char *choices = rt_load_choices(loader, known);
    if (own)
        rt_load_fail(loader, line, "%s have no column %s; use %s", input->format->title,
                     rt_load_quote(loader, name), choices);
    else if (loader->is_index)
        rt_load_fail(loader, line, "the output records have no column %s; use %s",
                     rt_load_quote(loader, name), choices);
    else
        rt_load_fail(
            loader, line, "column %s is not declared; add it to the <input> on line %u%s%s",
            rt_load_quote(loader, name), input->line, *choices ? ", or use " : "", choices);
}

static RtColumn *imply(RtLoader *loader, const RtInput *input, const char *name, RtFind how,
                       unsigned line)
{
    bool is_file_name = g_str_equal(name, RT_INPUT_COLUMN);
    bool is_there = rt_format_has_column(input->format, name) || input->copybook ||
                    (rt_input_has_names(input) && !(how & RT_FIND_DECLARED));
    if (!is_file_name && !is_there) {
        rt_refuse_column(loader, input, name, line);
        return NULL;
    }
    RtColumn *column = find_name(loader, IMPLIED, input, name);
    if (column)
        return column;
    column = rt_add_column(loader, input, name, is_file_name ? RT_SOURCE_FILE_NAME : RT_SOURCE_READ,
                           line);
    if (!column)
        return NULL;
    add_name(loader, IMPLIED, column, false);
    rt_bind_field(loader, column);
    return column;
}

static RtColumn *new_nearest(RtLoader *loader, const RtColumn *nearer, const RtColumn *outer)
{
    RtColumn *nearest = new_derived(loader, nearer->input, outer, RT_SOURCE_LOOKUP);
    nearest->nearer = nearer;
    return nearest;
}

/* A bare name, in `input` or else in the nearest input above that has it. Where the job does not
 * say, the headers decide. NULL if no input can have it. */
static RtColumn *find_outwards(RtLoader *loader, const RtInput *input, const char *name,
                               bool may_lack, unsigned line)
{
    NameSet own = may_lack ? NEAREST_OR_LACKING : NEAREST;
    const NameSet sets[] = {DECLARED, IMPLIED, own};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        if (find_name(loader, sets[i], input, name))
            return find_name(loader, sets[i], input, name);
    if (rt_format_has_column(input->format, name) || rt_input_has_field(input, name))
        return imply(loader, input, name, RT_FIND_OWN, line);

    RtColumn *outer = input->parent ? find_outwards(loader, input->parent, name, true, line) : NULL;
    if (!rt_input_has_names(input) || (!outer && !may_lack) || (outer && outer->as != RT_AS_TEXT))
        return outer;
    RtColumn *column = rt_add_column(loader, input, name, RT_SOURCE_READ, line);
    if (!column)
        return NULL;
    column->optional = true;
    if (outer) {
        const RtColumn *nearer = column;
        column = new_nearest(loader, nearer, outer);
        column->optional = may_lack;
        if (outer->shown != outer)
            column->shown = new_nearest(loader, nearer, outer->shown);
    }
    add_name(loader, own, column, false);
    return column;
}

RtColumn *rt_find_column(RtLoader *loader, const RtInput *input, const char *name, RtFind how,
                         unsigned line)
{
    if (rt_load_failed(loader))
        return NULL;
    NameSet set = how & RT_FIND_AS_READ ? DECLARED_AS_READ : DECLARED;
    RtColumn *column = find_name(loader, set, input, name);
    if (column)
        return column;

    const RtInput *named = rt_input_of_name(loader, name);
    if (named) {
        name += strlen(named->info.name) + 1;
        column = find_name(loader, set, named, name);
        return column ? column : imply(loader, named, name, how, line);
    }
    if (how & RT_FIND_OUTWARDS && input->parent && !g_str_equal(name, RT_INPUT_COLUMN))
        column = find_outwards(loader, input, name, false, line);
    return column ? column : imply(loader, input, name, how, line);
}

static const RtColumn *look_up(RtLoader *loader, const RtInput *input, const RtColumn *column)
{
    if (column->input == input)
        return column;
    g_autofree char *key = g_strdup_printf("l%zu %zu", input->index, column->index);
    RtColumn *lookup = g_hash_table_lookup(loader->names->columns, key);
    if (lookup)
        return lookup;
    lookup = new_derived(loader, input, column, RT_SOURCE_LOOKUP);
    lookup->rules.type = column->rules.type;
    lookup->rules.scale = column->rules.scale;
    g_hash_table_insert(loader->names->columns, g_steal_pointer(&key), lookup);
    return lookup;
}

const RtColumn *rt_reach(RtLoader *loader, const RtInput *input, const RtColumn *column)
{
    return look_up(loader, rt_common_input(input, column->input), column);
}

const RtColumn *rt_bring(RtLoader *loader, const RtInput *input, const RtColumn *column)
{
    return look_up(loader, input, rt_reach(loader, input, column));
}

typedef enum { UNSEEN, OPEN, PLACED } Progress;

static void place(RtLoader *loader, const RtColumn *column, guint8 *progress, GPtrArray *order)
{
    if (progress[column->index] == OPEN)
        rt_load_fail(loader, column->line,
                     "column %s is computed from itself, by way of other columns; break the circle",
                     rt_load_quote(loader, column->name));
    if (progress[column->index] != UNSEEN)
        return;
    progress[column->index] = OPEN;
    if (column->nearer)
        place(loader, column->nearer, progress, order);
    if (column->original)
        place(loader, column->original, progress, order);
    for (guint i = 0; column->sql && i < column->sql->operands->len; i++)
        place(loader, g_array_index(column->sql->operands, RtOperand, i).column, progress, order);
    progress[column->index] = PLACED;
    g_ptr_array_add(order, (RtColumn *)column);
}

void rt_order_columns(RtLoader *loader)
{
    RtJob *job = loader->job;
    GPtrArray *order = rt_pool_list(loader->pool);
    guint8 *progress = g_new0(guint8, job->columns->len + 1);
    for (guint i = 0; i < job->columns->len; i++)
        place(loader, job->columns->pdata[i], progress, order);
    g_free(progress);
    for (guint i = 0; i < order->len; i++) {
        RtColumn *column = order->pdata[i];
        column->index = i;
        column->is_plain = column->source == RT_SOURCE_READ && !rt_needs_rules(column);
        if (!column->is_total)
            g_ptr_array_add(column->input->columns, column);
    }
    job->columns = order;
}

void rt_mark_summed(RtLoader *loader, RtColumn *column, unsigned line)
{
    RtType type = column->rules.type;
    if (type != RT_TYPE_TEXT && type != RT_TYPE_DECIMAL && type != RT_TYPE_INTEGER)
        rt_load_fail(loader, line, "column %s is not a number, so it has no sum; name one that is",
                     rt_load_quote(loader, column->name));
    column->rules.summed = true;
}
