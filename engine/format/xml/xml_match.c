#include "format/xml/xml_match.h"

#include "format/xml/xml_choice.h"
#include "format/xml/xml_misses.h"
#include "job/path.h"

/* The value of an open element, for a column or for tests. */
typedef struct {
    const RtXmlNode *node;
    const RtColumn *column; /* NULL for the tests */
    uint64_t line;
    size_t depth;
    RtXmlValue value;
} Capture;

/* An open element. It can match several nodes: `phone`, and `phone[@type="home"]`. */
typedef struct {
    size_t first_match; /* among `matches` */
    size_t first_capture;
    uint64_t line;
    RtXmlNode *level; /* the match by which it begins a level, or NULL */
} Element;

struct RtXmlMatcher {
    RtRows *rows;
    GPtrArray *nodes;
    RtXmlRows *table;
    RtXmlName nil;

    Element elements[RT_DEEPEST_XML + 1]; /* the first is the document */
    size_t depth;
    RtXmlNode **matches;
    size_t match_count;
    Capture *captures; /* those past the count keep their buffers */
    size_t capture_count;
    size_t captures_made;
};

RtXmlMatcher *rt_xml_matcher_new(RtRows *rows, xmlDict *names)
{
    RtXmlMatcher *self = g_new0(RtXmlMatcher, 1);
    self->rows = rows;
    self->nodes = rt_xml_paths(rows->input, names);
    self->table = rt_xml_rows_new(rows, self->nodes);
    self->nil.local = xmlDictLookup(names, BAD_CAST "nil", -1);
    self->nil.uri = xmlDictLookup(names, BAD_CAST "http://www.w3.org/2001/XMLSchema-instance", -1);
    self->matches = g_new(RtXmlNode *, self->nodes->len);
    self->matches[self->match_count++] = self->nodes->pdata[0];
    self->captures = g_new(Capture, rows->input->read->len + self->nodes->len);
    return self;
}

void rt_xml_matcher_free(RtXmlMatcher *self)
{
    for (size_t i = 0; i < self->captures_made; i++)
        rt_xml_value_clear(&self->captures[i].value);
    g_free(self->captures);
    g_free(self->matches);
    rt_xml_rows_free(self->table);
    g_ptr_array_unref(self->nodes);
    g_free(self);
}

static bool has_attribute(const RtXmlTag *tag, const xmlChar *local, const xmlChar *uri,
                          const char *value)
{
    for (size_t i = 0; i < tag->attribute_count; i++) {
        const RtXmlAttribute *at = &tag->attributes[i];
        if (xmlStrEqual(at->local, local) &&
            rt_namespace_fits((const char *)uri, (const char *)at->uri))
            return rt_same_bytes(rt_xml_attribute_text(at), rt_cell_of(value));
    }
    return false;
}

static bool has_fixed_attributes(const RtXmlTag *tag, const GArray *fixed)
{
    for (guint i = 0; i < fixed->len; i++) {
        const RtFixedAttribute *wanted = &g_array_index(fixed, RtFixedAttribute, i);
        if (!has_attribute(tag, BAD_CAST wanted->name.local, BAD_CAST wanted->name.uri,
                           wanted->value))
            return false;
    }
    return true;
}

static bool is_in_namespace(RtXmlNode *node, const xmlChar *uri, uint64_t line)
{
    if (node->name.uri == uri ||
        (node->is_any_version &&
         rt_namespace_fits((const char *)node->name.uri, (const char *)uri)))
        return true;
    if (!node->lookalike_line) {
        node->lookalike_line = line;
        node->lookalike_uri = uri;
    }
    return false;
}

static void note_seen(RtXmlNode *node, uint64_t line)
{
    if (!node->first_line)
        node->first_line = line;
}

/* Keeps a name that is on no path, since one of the paths may be a misspelling of it. */
static void note_unmatched(RtXmlNode *parent, bool is_attribute, const xmlChar *name, uint64_t line)
{
    GHashTable **names = &parent->unmatched[is_attribute];
    if (!*names)
        *names = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(*names, name))
        g_hash_table_insert(*names, (void *)name, GSIZE_TO_POINTER(line));
}

static inline bool set_value(RtXmlMatcher *self, const RtXmlNode *node, const RtColumn *column,
                             RtCell text, uint64_t line)
{
    return rt_xml_choice_set(node->choice, self->table, self->rows, column, text, line);
}

static bool take_attribute(RtXmlMatcher *self, RtXmlNode *node, RtCell text, uint64_t line)
{
    note_seen(node, line);
    if (node->checks)
        rt_xml_choice_check(node, text, line);
    for (guint i = 0; node->columns && i < node->columns->len; i++) {
        const RtColumn *column = node->columns->pdata[i];
        g_autoptr(GString) markup = column->as == RT_AS_XML ? g_string_new(NULL) : NULL;
        if (markup)
            rt_xml_append_escaped(markup, text, true);
        if (!set_value(self, node, column, markup ? rt_cell_of(markup->str) : text, line))
            return false;
    }
    return true;
}

static bool take_attributes(RtXmlMatcher *self, RtXmlNode *owner, const RtXmlTag *tag,
                            uint64_t line)
{
    for (size_t i = 0; owner->has_attributes && i < tag->attribute_count; i++) {
        const RtXmlAttribute *attribute = &tag->attributes[i];
        RtXmlNode *node = rt_xml_first_namesake(owner, attribute->local);
        if (!node)
            note_unmatched(owner, true, attribute->local, line);
        for (; node; node = node->namesake)
            if (!node->fixed && is_in_namespace(node, attribute->uri, line) &&
                !take_attribute(self, node, rt_xml_attribute_text(attribute), line))
                return false;
    }
    return true;
}

static void begin_capture(RtXmlMatcher *self, const RtXmlNode *node, const RtColumn *column,
                          uint64_t line)
{
    Capture *capture = &self->captures[self->capture_count++];
    if (self->capture_count > self->captures_made) {
        rt_xml_value_init(&capture->value);
        self->captures_made++;
    }
    capture->node = node;
    capture->column = column;
    capture->line = line;
    capture->depth = self->depth;
    rt_xml_value_begin(&capture->value, column && column->as == RT_AS_XML, self->rows->input->trim);
}

static bool end_capture(RtXmlMatcher *self, Capture *capture)
{
    RtCell text = rt_xml_value_end(&capture->value);
    if (capture->column)
        return set_value(self, capture->node, capture->column, text, capture->line);
    rt_xml_choice_check(capture->node, text, capture->line);
    return true;
}

static bool begin_values(RtXmlMatcher *self, const RtXmlNode *node, const RtXmlTag *tag,
                         uint64_t line)
{
    bool is_nil =
        tag->attribute_count > 0 && (has_attribute(tag, self->nil.local, self->nil.uri, "true") ||
                                     has_attribute(tag, self->nil.local, self->nil.uri, "1"));
    for (guint i = 0; node->columns && i < node->columns->len; i++) {
        const RtColumn *column = node->columns->pdata[i];
        if (!is_nil)
            begin_capture(self, node, column, line);
        else if (!set_value(self, node, column, RT_NULL, line))
            return false;
    }
    if (node->checks)
        begin_capture(self, node, NULL, line);
    return true;
}

static bool values_fit(RtXmlMatcher *self)
{
    for (size_t i = 0; i < self->capture_count; i++)
        if (self->captures[i].value.text->len > self->rows->input->max_row)
            return rt_rows_stop_too_long(self->rows, self->captures[i].line);
    return true;
}

/* Paths write `phone` and `phone[@type="home"]` as two elements, so they read back as two. */
static bool has_closer_namesake(const RtXmlNode *node, const RtXmlTag *tag)
{
    const RtXmlNode *other = rt_xml_first_namesake(node->parent, tag->name.local);
    for (; other; other = other->namesake)
        if (other->fixed && other->fixed->len > node->fixed->len &&
            other->name.uri == tag->name.uri && has_fixed_attributes(tag, other->fixed))
            return true;
    return false;
}

/* Counts an element that is like the step in all else. */
static bool is_in_its_place(RtXmlNode *node)
{
    if (node->parent_instance != node->parent->instances) {
        node->parent_instance = node->parent->instances;
        node->likes = 0;
    }
    return ++node->likes == node->step->place;
}

static void find_matches(RtXmlMatcher *self, Element *element, const RtXmlTag *tag, uint64_t line)
{
    const Element *parent = element - 1;
    for (size_t i = parent->first_match; i < element->first_match; i++) {
        size_t count_before = self->match_count;
        RtXmlNode *node = rt_xml_first_namesake(self->matches[i], tag->name.local);
        for (; node; node = node->namesake) {
            if (!node->fixed || !is_in_namespace(node, tag->name.uri, line) ||
                !has_fixed_attributes(tag, node->fixed) ||
                (node->step->place > 0 && !is_in_its_place(node)))
                continue;
            if (self->rows->input->is_reversed && has_closer_namesake(node, tag))
                continue;
            /* Of several roots that fit, one is read: each has levels of its own. */
            if (node->begins_level && element->level)
                continue;
            if (node->begins_level)
                element->level = node;
            note_seen(node, line);
            node->instances++;
            if (node->step->tests)
                rt_xml_choice_open(node->choice);
            self->matches[self->match_count++] = node;
        }
        if (self->match_count == count_before && self->matches[i]->children)
            note_unmatched(self->matches[i], false, tag->name.local, line);
    }
}

bool rt_xml_match_open(RtXmlMatcher *self, const RtXmlTag *tag, uint64_t line)
{
    if (self->depth == RT_DEEPEST_XML)
        return rt_stop_at(self->rows->reporter, &(RtOrigin){.file = self->rows->file, .line = line},
                          NULL, "elements nest more than %d deep, which is the limit; flatten them",
                          RT_DEEPEST_XML);
    for (size_t i = 0; i < self->capture_count; i++)
        rt_xml_value_open(&self->captures[i].value, tag);

    Element *element = &self->elements[++self->depth];
    *element = (Element){self->match_count, self->capture_count, line, NULL};
    find_matches(self, element, tag, line);
    if (element->level)
        rt_xml_rows_open(self->table, element->level->level, line);
    else if (self->depth == 1)
        return rt_xml_stop_at_root(self->rows, self->nodes, tag, line);

    for (size_t i = element->first_match; i < self->match_count; i++)
        if (!take_attributes(self, self->matches[i], tag, line) ||
            !begin_values(self, self->matches[i], tag, line))
            return false;
    return values_fit(self);
}

bool rt_xml_match_close(RtXmlMatcher *self, const xmlChar *prefix, const xmlChar *local)
{
    const Element *element = &self->elements[self->depth--];
    for (size_t i = 0; i < self->capture_count; i++) {
        Capture *capture = &self->captures[i];
        if (i < element->first_capture)
            rt_xml_value_close(&capture->value, prefix, local);
        else if (!end_capture(self, capture))
            return false;
    }
    for (size_t i = element->first_match; i < self->match_count; i++)
        if (self->matches[i]->step->tests &&
            !rt_xml_choice_close(self->matches[i]->choice, self->table, self->rows, element->line))
            return false;
    self->capture_count = element->first_capture;
    self->match_count = element->first_match;
    if (self->depth == 0)
        rt_xml_warn_of_misses(self->rows, self->nodes);
    return !element->level || rt_xml_rows_close(self->table, element->level->level);
}

/* Text belongs to the innermost element that a column reads, and to any markup or test around it.
 */
bool rt_xml_match_text(RtXmlMatcher *self, RtCell text)
{
    size_t innermost = 0;
    for (size_t i = self->capture_count; i-- > 0;) {
        Capture *capture = &self->captures[i];
        innermost = capture->column ? MAX(innermost, capture->depth) : innermost;
        if (capture->value.is_markup || !capture->column || capture->depth == innermost)
            rt_xml_value_text(&capture->value, text);
    }
    return values_fit(self);
}

bool rt_xml_match_remark(RtXmlMatcher *self, const char *markup)
{
    for (size_t i = 0; i < self->capture_count; i++)
        rt_xml_value_remark(&self->captures[i].value, markup);
    return values_fit(self);
}
