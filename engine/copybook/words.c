#include "copybook/words.h"

#include "base/charset.h"
#include "base/error.h"

enum { INDICATOR = 6, RIGHT_MARGIN = 72, TAB_STOP = 8 };

/* The next line, with a byte for each column; or NULL. Only comments and literals hold more than
 * ASCII, or a name that is then refused. */
static const char *next_line(RtCell *rest, GString *line)
{
    if (rest->size == 0 || *rest->text == '\x1A')
        return NULL;
    const char *at = rest->text, *end = at + rest->size;
    if (rest->size >= 3 && memcmp(at, RT_BYTE_ORDER_MARK, 3) == 0)
        at += 3;
    for (g_string_truncate(line, 0); at < end && *at != '\n' && *at != '\r' && *at != '\x1A';) {
        gunichar character = g_utf8_get_char_validated(at, end - at);
        bool is_character = (int)character > 0;
        bool is_space = is_character && g_unichar_isspace(character);
        if (*at == '\t')
            g_string_append_len(line, "        ", (gssize)(TAB_STOP - line->len % TAB_STOP));
        else
            g_string_append_c(line, g_ascii_isprint(*at) ? *at : is_space ? ' ' : '?');
        at = is_character ? g_utf8_next_char(at) : at + 1;
    }
    if (at < end && *at != '\x1A')
        at += at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    *rest = (RtCell){at, (size_t)(end - at)};
    return line->str;
}

static bool is_remark(const char *code)
{
    code += strspn(code, " ");
    return !*code || *code == '*' || g_ascii_strncasecmp(code, ">>SOURCE", strlen(">>SOURCE")) == 0;
}

/* Columns 1 to 6 may hold anything, so a lone * there does not make a comment. */
static bool is_fixed_remark(const GString *line)
{
    return line->len <= INDICATOR || !strchr(" -", line->str[INDICATOR]) ||
           g_str_has_prefix(line->str + strspn(line->str, " "), "*>");
}

static bool starts_with_level(const char *line)
{
    size_t spaces = strspn(line, " "), digits = strspn(line + spaces, G_CSET_DIGITS);
    return digits > 0 && digits <= 2 && spaces + digits <= INDICATOR &&
           line[spaces + digits] == ' ' &&
           g_ascii_isalpha(line[spaces + digits + strspn(line + spaces + digits, " ")]);
}

bool rt_source_looks_fixed(RtCell source)
{
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&source, line))
        if (starts_with_level(line->str) || (line->len > INDICATOR && !is_remark(line->str) &&
                                             !strchr(" */-Dd", line->str[INDICATOR])))
            return false;
    return true;
}

typedef struct {
    GArray *words;
    GString *word; /* so far: a continuation line may add to it */
    unsigned line;
    char quote; /* that is open, or 0 */
} Scanner;

static void add_word(Scanner *scanner, const char *text, size_t size)
{
    RtWord word = {g_strndup(text, size), scanner->line};
    g_array_append_val(scanner->words, word);
}

/* A period, comma or semicolon is punctuation only before a space, so a picture can hold them. */
static void end_word(Scanner *scanner)
{
    GString *word = scanner->word;
    char last = word->str[word->len - (word->len > 0)];
    size_t size = word->len - (last == '.' || last == ',' || last == ';');
    if (size > 0)
        add_word(scanner, word->str, size);
    if (last == '.')
        add_word(scanner, ".", 1);
    g_string_truncate(word, 0);
}

static void scan(Scanner *scanner, const char *code, unsigned line)
{
    for (const char *at = code; *at; at++) {
        if (!scanner->quote && *at == ' ') {
            const char *next = at + strspn(at, " ");
            if (!*next || g_str_has_prefix(next, "*>"))
                return;
            end_word(scanner);
            at = next;
        }
        if (scanner->word->len == 0)
            scanner->line = line;
        if (*at == scanner->quote)
            scanner->quote = 0;
        else if (!scanner->quote && (*at == '\'' || *at == '"'))
            scanner->quote = *at;
        g_string_append_c(scanner->word, *at);
    }
}

static void clear_word(void *word)
{
    g_free(((RtWord *)word)->text);
}

GArray *rt_source_words(const char *file, RtCell source, bool is_fixed, GError **error)
{
    g_autoptr(GArray) words = g_array_new(TRUE, FALSE, sizeof(RtWord));
    g_array_set_clear_func(words, clear_word);
    g_autoptr(GString) word = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    Scanner scanner = {words, word, 0, 0};
    for (unsigned number = 1; next_line(&source, line); number++) {
        if (is_fixed && is_fixed_remark(line))
            continue;
        bool continues = is_fixed && line->str[INDICATOR] == '-';
        const char *code =
            is_fixed ? g_string_truncate(line, RIGHT_MARGIN)->str + INDICATOR + 1 : line->str;
        if (is_remark(code))
            continue;
        code += strspn(code, " ");
        if (scanner.quote && (!continues || *code++ != scanner.quote))
            break;
        if (!continues)
            end_word(&scanner);
        scan(&scanner, code, number);
    }
    if (scanner.quote) {
        rt_fail_at(error, RT_ERROR_JOB, file, scanner.line,
                   "this literal has no closing quote; add it");
        return NULL;
    }
    end_word(&scanner);
    return g_steal_pointer(&words);
}
