#include "draft/forms.h"

#include "value/decimal.h"

/* The first of each list is XML's own. */
static const RtRules number_forms[] = {
    {.type = RT_TYPE_DECIMAL, .decimal = ".", .scale = -1},
    {.type = RT_TYPE_DECIMAL, .decimal = ",", .scale = -1},
    {.type = RT_TYPE_DECIMAL, .decimal = ",", .thousands = ".", .scale = -1},
    {.type = RT_TYPE_DECIMAL, .decimal = ".", .thousands = ",", .scale = -1},
    {.type = RT_TYPE_DECIMAL, .decimal = ",", .thousands = " ", .scale = -1},
    {.type = RT_TYPE_DECIMAL, .decimal = ".", .thousands = "'", .scale = -1},
};
static const char *const date_formats[] = {"%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"};

static const char *const short_year_formats[] = {"%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y"};
static const char *const named_month_formats[] = {"%d %b %Y", "%d. %b %Y", "%d-%b-%Y", "%b %d, %Y"};
static const char *const month_lists[] = {
    NULL,
    "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
    "ene feb mar abr may jun jul ago sep oct nov dic",
    "gen feb mar apr mag giu lug ago set ott nov dic",
    "jan feb mrt apr mei jun jul aug sep okt nov dec",
};

/* Each currency's symbols. */
static const char *const currencies[][3] = {
    {"€", "EUR"},  {"$", "USD"},  {"£", "GBP"},  {"¥", "JPY"},  {"₹", "INR"},   {"Fr.", "CHF"},
    {"zł", "PLN"}, {"Kč", "CZK"}, {"kr", "SEK"}, {"kr", "NOK"}, {"kr.", "DKK"},
};

char *rt_value_key(const char *text, size_t size)
{
    char *key = g_strstrip(g_strndup(text, size));
    if (strchr(key, '.') && rt_decimal_is_plain(rt_cell_of(key))) {
        size_t end = strlen(key);
        while (key[end - 1] == '0')
            end--;
        key[key[end - 1] == '.' ? end - 1 : end] = '\0';
    }
    return key;
}

/* NULL unless every value has this form. */
static GPtrArray *keys_in_form(const RtSampleColumn *column, const RtRules *rules)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (guint row = 0; row < column->values->len; row++) {
        RtCell cell = rt_cell_of(column->values->pdata[row]);
        if (!rt_typed_value(rules, &cell, buffer, NULL))
            return NULL;
        g_ptr_array_add(keys, rt_value_key(cell.text, cell.size));
    }
    return g_steal_pointer(&keys);
}

static bool has_form(const RtSampleColumn *column, const RtRules *rules)
{
    g_autoptr(GPtrArray) keys = keys_in_form(column, rules);
    return keys != NULL;
}

typedef struct {
    const RtSampleColumn *column;
    RtColumnForm *form; /* the first that has fitted, if it has keys */
    bool is_ambiguous;  /* another has, with other values: as for 1,234 and 03/04/2026 */
} Trial;

/* Whether it is the first to fit. */
static bool try_form(Trial *trial, RtRules rules)
{
    g_autoptr(GPtrArray) keys = keys_in_form(trial->column, &rules);
    RtColumnForm *form = trial->form;
    for (guint i = 0; keys && form->keys && i < keys->len; i++)
        trial->is_ambiguous |= strcmp(keys->pdata[i], form->keys->pdata[i]) != 0;
    if (!keys || form->keys)
        return false;
    form->rules = rules;
    form->keys = g_steal_pointer(&keys);
    return true;
}

static bool try_numbers(Trial *trial, const char *const *symbols)
{
    for (size_t i = 0; i < G_N_ELEMENTS(number_forms); i++) {
        RtRules rules = number_forms[i];
        rules.symbols = symbols;
        try_form(trial, rules);
    }
    return trial->form->keys != NULL;
}

static bool try_named_months(Trial *trial)
{
    for (size_t i = 0; i < G_N_ELEMENTS(month_lists) && !trial->form->keys; i++) {
        g_auto(GStrv) months = month_lists[i] ? g_strsplit(month_lists[i], " ", -1) : NULL;
        for (size_t k = 0; k < G_N_ELEMENTS(named_month_formats) && !trial->form->keys; k++)
            if (try_form(trial, (RtRules){RT_TYPE_DATE, .date_format = named_month_formats[k],
                                          .months = (const char *const *)months}))
                trial->form->months = g_steal_pointer(&months);
    }
    return trial->form->keys != NULL;
}

/* A column of several currencies gets no form, since to drop them would change its meaning. */
static void try_forms(Trial *trial)
{
    if (try_numbers(trial, NULL))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(date_formats); i++)
        try_form(trial, (RtRules){RT_TYPE_DATE, .date_format = date_formats[i]});
    if (trial->form->keys)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(currencies) && !trial->form->has_words; i++)
        trial->form->has_words = try_numbers(trial, currencies[i]);
    trial->form->has_words = trial->form->has_words || try_named_months(trial);
}

static void note_short_years(const RtSampleColumn *column, RtNotes *notes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(short_year_formats); i++) {
        if (has_form(column, &(RtRules){RT_TYPE_DATE, .date_format = short_year_formats[i],
                                        .years_from = 1950})) {
            rt_note(notes, RT_NOTE_INPUT,
                    "%s has years of two digits. Check their order and century, and set "
                    "type=\"date\" date-format=\"%s\" years-from=\"1950\".",
                    column->name, short_year_formats[i]);
            return;
        }
    }
}

RtColumnForm *rt_column_form_find(const RtSampleColumn *column, RtNotes *notes)
{
    RtColumnForm *form = g_new0(RtColumnForm, 1);
    Trial trial = {column, form, false};
    if (!has_form(column, &number_forms[0]) &&
        !has_form(column, &(RtRules){.type = RT_TYPE_DATE})) {
        try_forms(&trial);
        if (!form->keys)
            note_short_years(column, notes);
    }
    if (trial.is_ambiguous && form->has_words)
        rt_note(notes, RT_NOTE_INPUT,
                "The amounts in %s could be read in two ways. Set type=\"decimal\" symbols=\"%s\", "
                "with decimal and thousands.",
                column->name, form->rules.symbols[0]);
    if (!form->keys || trial.is_ambiguous) {
        g_clear_pointer(&form->keys, g_ptr_array_unref);
        form->rules = (RtRules){0};
        form->has_words = false;
        form->keys = keys_in_form(column, &form->rules);
    }
    return form;
}

void rt_column_form_free(RtColumnForm *form)
{
    g_ptr_array_unref(form->keys);
    g_strfreev(form->months);
    g_free(form);
}

static void declare_words(xmlNode *element, const char *attribute, const char *const *words)
{
    g_autofree char *text = words ? g_strjoinv(" ", (char **)words) : NULL;
    if (text)
        xmlNewProp(element, BAD_CAST attribute, BAD_CAST text);
}

void rt_column_form_declare(const RtColumnForm *form, xmlNode *element)
{
    const RtRules *rules = &form->rules;
    if (rules->type == RT_TYPE_TEXT)
        return;
    xmlNewProp(element, BAD_CAST "type", BAD_CAST(rules->date_format ? "date" : "decimal"));
    xmlNewProp(element, BAD_CAST(rules->date_format ? "date-format" : "decimal"),
               BAD_CAST(rules->date_format ? rules->date_format : rules->decimal));
    if (rules->thousands)
        xmlNewProp(element, BAD_CAST "thousands", BAD_CAST rules->thousands);
    declare_words(element, "symbols", rules->symbols);
    declare_words(element, "months", rules->months);
}
