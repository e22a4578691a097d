#include "copybook/entries.h"

#include "base/error.h"
#include "copybook/picture.h"

enum { DEEPEST_LEVEL = 49, RENAMES_LEVEL = 66, CONDITION_LEVEL = 88, MOST_ITEMS = 65536 };

typedef enum { DISPLAY, PACKED, BINARY, NATIVE_BINARY } Usage;

/* What a group hands down to its items. */
typedef struct {
    Usage usage;
    bool has_sign, sign_leads, sign_is_separate;
} Inherited;

typedef struct {
    const char *file;
    const RtWord *word; /* the next */
    GError **error;
    GPtrArray *items;
    GArray *inherited; /* Inherited, by item */

    /* The entry in hand. */
    RtDataItem *item;
    Inherited clauses;
    const char *picture;
    bool has_own_sign, blanks_zero;
} Parser;

static bool fail(Parser *parser, const RtWord *word, const char *fault)
{
    g_autofree char *quoted = rt_quoted(word->text, strlen(word->text));
    return rt_fail_at(parser->error, RT_ERROR_JOB, parser->file, word->line, "%s %s", quoted,
                      fault);
}

static bool fail_item(Parser *parser, const RtDataItem *item, const char *fault)
{
    return rt_fail_at(parser->error, RT_ERROR_JOB, parser->file, item->line, "%.80s %s",
                      item->name ? item->name : "FILLER", fault);
}

/* Whether the word is one of `choices`, which stand between spaces. */
static bool is_among(const char *word, const char *choices)
{
    size_t size = strlen(word);
    for (const char *at = choices; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == size && g_ascii_strncasecmp(at, word, size) == 0)
            return true;
        at += length;
    }
    return false;
}

/* A period comes before the words run out, and only the end of an entry takes it. */
static bool take(Parser *parser, const char *choices)
{
    bool is_there = is_among(parser->word->text, choices);
    parser->word += is_there;
    return is_there;
}

static bool take_number(Parser *parser, size_t *number)
{
    guint64 value = 0;
    bool is_there =
        g_ascii_string_to_unsigned(parser->word->text, 10, 0, G_MAXUINT32, &value, NULL);
    *number = value;
    parser->word += is_there;
    return is_there;
}

#define DISPLAY_WORDS "DISPLAY"
#define PACKED_WORDS "COMP-3 COMPUTATIONAL-3 PACKED-DECIMAL"
#define BINARY_WORDS "COMP COMPUTATIONAL COMP-4 COMPUTATIONAL-4 BINARY"
#define NATIVE_WORDS "COMP-5 COMPUTATIONAL-5"
#define USAGE_WORDS DISPLAY_WORDS " " PACKED_WORDS " " BINARY_WORDS " " NATIVE_WORDS

/* Those that are refused count too, or a list of names would run on over them. */
static bool starts_clause(const char *word)
{
    return is_among(word, USAGE_WORDS " USAGE PIC PICTURE REDEFINES OCCURS DEPENDING ASCENDING "
                                      "DESCENDING INDEXED SIGN LEADING TRAILING VALUE VALUES JUST "
                                      "JUSTIFIED BLANK IS GLOBAL EXTERNAL SYNC SYNCHRONIZED INDEX "
                                      "POINTER NATIONAL DISPLAY-1 GROUP-USAGE TYPE LIKE SAME") ||
           g_regex_match_simple("^(COMP(UTATIONAL)?-.|BINARY-(CHAR|SHORT|LONG|DOUBLE)|"
                                "FLOAT-(SHORT|LONG)|(PROCEDURE|FUNCTION)-POINTER)$",
                                word, G_REGEX_CASELESS, 0);
}

/* Colons and brackets mark a part that COPY REPLACING would fill in. */
static const char *take_name(Parser *parser)
{
    const char *word = parser->word->text;
    bool is_name = !word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_:()#@$")] &&
                   strpbrk(word, G_CSET_A_2_Z G_CSET_a_2_z) && !starts_clause(word);
    parser->word += is_name;
    return is_name ? word : NULL;
}

/* Clauses. Each starts after its first word. */

static bool parse_redefines(Parser *parser)
{
    RtDataItem *item = parser->item;
    const RtWord *word = parser->word;
    const char *name = take_name(parser);
    const GPtrArray *siblings = item->parent->children;
    if (name && !item->parent->parent)
        return true;
    const RtDataItem *before = siblings->len > 1 ? siblings->pdata[siblings->len - 2] : NULL;
    for (guint i = siblings->len - 1; name && before && i-- > 0;) {
        const RtDataItem *other = siblings->pdata[i];
        if (other->redefined != before->redefined)
            break;
        if (other->name && g_ascii_strcasecmp(other->name, name) == 0) {
            item->redefined = other->redefined;
            return true;
        }
    }
    return fail(parser, word, "is not the item just before, on this level; REDEFINES needs that");
}

static bool parse_depending(Parser *parser)
{
    RtDataItem *item = parser->item;
    if (!item->is_table || item->counter_name)
        return fail_item(parser, item, "has a DEPENDING ON with no OCCURS before it; add that");
    take(parser, "ON");
    item->counter_name = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    do {
        const char *name = take_name(parser);
        if (!name)
            return fail(parser, parser->word, "is not a name; DEPENDING ON needs one");
        g_ptr_array_add(item->counter_name, g_strdup(name));
    } while (take(parser, "OF IN"));
    return true;
}

static bool parse_occurs(Parser *parser)
{
    RtDataItem *item = parser->item;
    bool is_sound = !item->is_table && take_number(parser, &item->most);
    bool has_range = is_sound && take(parser, "TO");
    item->is_table = true;
    item->least = has_range ? item->most : 0;
    if (has_range)
        is_sound = take_number(parser, &item->most);
    if (!is_sound || item->most == 0 || item->least > item->most)
        return fail_item(parser, item, "has no valid count; write OCCURS 5, or OCCURS 0 TO 5");
    take(parser, "TIMES");
    if (take(parser, "DEPENDING"))
        return parse_depending(parser);
    item->least = item->most;
    return !has_range ||
           fail_item(parser, item, "occurs from one count to another; add DEPENDING ON");
}

static bool parse_usage(Parser *parser)
{
    static const char *const words[] = {DISPLAY_WORDS, PACKED_WORDS, BINARY_WORDS, NATIVE_WORDS};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (take(parser, words[i])) {
            parser->clauses.usage = (Usage)i;
            return true;
        }
    }
    return fail(parser, parser->word,
                "is nothing that rowtree can lay out; it takes PIC, DISPLAY, COMP, COMP-3, COMP-4, "
                "COMP-5, BINARY, SIGN, OCCURS and REDEFINES, and a period after each entry");
}

static bool parse_sign(Parser *parser)
{
    Inherited *clauses = &parser->clauses;
    take(parser, "IS");
    clauses->sign_leads = take(parser, "LEADING");
    if (!clauses->sign_leads && !take(parser, "TRAILING"))
        return fail(parser, parser->word, "is no place for a sign; write LEADING or TRAILING");
    clauses->sign_is_separate = take(parser, "SEPARATE");
    take(parser, "CHARACTER");
    parser->has_own_sign = clauses->has_sign = true;
    return true;
}

/* The next word, whatever it is, after an optional IS. */
static bool take_operand(Parser *parser, const char **operand)
{
    take(parser, "IS ARE");
    take(parser, "ALL");
    if (*operand || g_str_equal(parser->word->text, "."))
        return fail_item(parser, parser->item, "has a clause twice, or an unfinished one; mend it");
    *operand = parser->word++->text;
    return true;
}

static bool parse_clause(Parser *parser)
{
    if (take(parser, "PIC PICTURE"))
        return take_operand(parser, &parser->picture);
    if (take(parser, "VALUE VALUES"))
        return take_operand(parser, &(const char *){NULL});
    if (take(parser, "REDEFINES"))
        return parse_redefines(parser);
    if (take(parser, "OCCURS"))
        return parse_occurs(parser);
    if (take(parser, "SIGN") || is_among(parser->word->text, "LEADING TRAILING"))
        return parse_sign(parser);
    if (take(parser, "ASCENDING DESCENDING INDEXED")) {
        while (take(parser, "KEY IS BY") || take_name(parser))
            continue;
    } else if (take(parser, "JUST JUSTIFIED")) {
        parser->item->is_justified = true;
        take(parser, "RIGHT");
    } else if (take(parser, "BLANK")) {
        parser->blanks_zero = true;
        take(parser, "WHEN");
        take(parser, "ZERO ZEROS ZEROES");
    } else if (!take(parser, "USAGE IS GLOBAL EXTERNAL")) {
        return parse_usage(parser);
    }
    return true;
}

/* Entries */

/* Returns what is wrong, or NULL. */
static const char *apply_usage(const Parser *parser, RtStorage *storage)
{
    const Inherited *clauses = &parser->clauses;
    bool is_number = storage->usage == RT_USAGE_ZONED;
    if (parser->has_own_sign && (!storage->is_signed || clauses->usage != DISPLAY))
        return "has a SIGN clause, which needs DISPLAY and an S in the picture";
    if (is_number && (parser->blanks_zero || parser->item->is_justified))
        return "is a number with BLANK WHEN ZERO or JUSTIFIED, which rowtree cannot follow; remove "
               "the clause";
    if (clauses->usage == DISPLAY) {
        storage->sign_leads = storage->is_signed && clauses->sign_leads;
        storage->sign_is_separate = storage->is_signed && clauses->sign_is_separate;
        storage->size += storage->sign_is_separate;
        return NULL;
    }
    if (!is_number)
        return "is packed or binary, so its picture takes only 9, S, V and P";
    if (clauses->usage == PACKED) {
        storage->usage = RT_USAGE_PACKED;
        storage->size = storage->digits / 2 + 1;
        return NULL;
    }
    if (storage->digits > 18)
        return "is binary, and has too many digits; the limit is 18";
    storage->usage = RT_USAGE_BINARY;
    storage->size = storage->digits <= 4 ? 2 : storage->digits <= 9 ? 4 : 8;
    storage->digits = clauses->usage == NATIVE_BINARY ? 0 : storage->digits;
    return NULL;
}

static bool apply_picture(Parser *parser)
{
    RtDataItem *item = parser->item;
    const char *fault = rt_picture_parse(parser->picture, &item->storage);
    if (fault)
        return fail(parser, &(RtWord){(char *)parser->picture, item->line}, fault);
    fault = apply_usage(parser, &item->storage);
    return !fault || fail_item(parser, item, fault);
}

static RtDataItem *add_item(Parser *parser, RtDataItem *parent, unsigned level, unsigned line)
{
    RtDataItem *item = g_new(RtDataItem, 1);
    *item = (RtDataItem){parser->items->len,
                         .line = line,
                         .level = level,
                         .parent = parent,
                         .children = g_ptr_array_new(),
                         .redefined = item,
                         .least = 1,
                         .most = 1};
    g_ptr_array_add(parser->items, item);
    g_array_set_size(parser->inherited, parser->items->len);
    if (parent)
        g_ptr_array_add(parent->children, item);
    if (parent && !parent->parent)
        item->redefined = parent->children->pdata[0];
    return item;
}

/* The group that an item of this level belongs to. NULL on a fault. */
static RtDataItem *find_parent(Parser *parser, const RtWord *word, unsigned level)
{
    RtDataItem *parent = parser->item;
    /* Many copybooks leave their level 01 to the program. */
    if (!parent->parent && level > 1)
        return add_item(parser, parent, 1, word->line);
    const RtDataItem *sibling = NULL;
    for (; parent->parent && parent->level >= level; parent = parent->parent)
        sibling = parent;
    if (sibling && sibling->level != level)
        fail(parser, word, "is not the level of the items beside this one; make them equal");
    else if (parent->storage.size > 0)
        fail_item(parser, parent, "has both a picture and items below it; check the levels");
    else
        return parent;
    return NULL;
}

static bool parse_entry(Parser *parser)
{
    const RtWord *first = parser->word;
    size_t level = 0;
    if (take(parser, "EJECT SKIP1 SKIP2 SKIP3 ."))
        return true;
    if (take_number(parser, &level) && (level == CONDITION_LEVEL || level == RENAMES_LEVEL)) {
        /* With its period missing, it would swallow the next field. */
        for (; !take(parser, "."); parser->word++)
            if (is_among(parser->word->text, "PIC PICTURE OCCURS REDEFINES"))
                return fail(parser, first, "starts an entry with no period at its end; add one");
        return true;
    }
    if (level < 1 || level > DEEPEST_LEVEL)
        return fail(parser, first,
                    "is not a level from 01 to 49; a copybook holds only the entries of records, "
                    "with no COPY, FD or level 77");
    if (parser->items->len >= MOST_ITEMS)
        return fail(parser, first, "starts one item too many; the limit is 65,536");
    RtDataItem *parent = find_parent(parser, first, (unsigned)level);
    if (!parent)
        return false;

    RtDataItem *item = parser->item = add_item(parser, parent, (unsigned)level, first->line);
    item->name = take(parser, "FILLER") ? NULL : g_strdup(take_name(parser));
    parser->clauses = g_array_index(parser->inherited, Inherited, parent->index);
    parser->picture = NULL;
    parser->has_own_sign = parser->blanks_zero = false;
    while (!take(parser, "."))
        if (!parse_clause(parser))
            return false;
    g_array_index(parser->inherited, Inherited, item->index) = parser->clauses;
    return !parser->picture || apply_picture(parser);
}

static void free_item(void *data)
{
    RtDataItem *item = data;
    g_free(item->name);
    g_ptr_array_unref(item->children);
    g_clear_pointer(&item->counter_name, g_ptr_array_unref);
    g_free(item);
}

GPtrArray *rt_entries_parse(const char *file, const GArray *words, GError **error)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(free_item);
    g_autoptr(GArray) inherited = g_array_new(FALSE, TRUE, sizeof(Inherited));
    Parser parser = {file, &g_array_index(words, RtWord, 0), error, items, .inherited = inherited};
    parser.item = add_item(&parser, NULL, 0, 1);
    const RtWord *end = parser.word + words->len;
    while (end > parser.word && is_among(end[-1].text, "EJECT SKIP1 SKIP2 SKIP3"))
        end--;
    const RtWord *last_period = end;
    while (last_period > parser.word && !g_str_equal(last_period[-1].text, "."))
        last_period--;
    while (parser.word < last_period)
        if (!parse_entry(&parser))
            return NULL;

    if (parser.word < end)
        fail(&parser, parser.word, "starts an entry with no period at its end; add one");
    else if (items->len == 1)
        rt_fail_at(error, RT_ERROR_JOB, file, 1, "there is no entry here; name a COBOL copybook");
    else
        return g_steal_pointer(&items);
    return NULL;
}
