#include "base/charset.h"

#include "base/xml.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#define NO_CONVERTER ((iconv_t)(-1))

enum { CODE_POINTS = 0x110000, WIDTH_UNKNOWN = 0, WIDTH_MISSING = UINT8_MAX };

/* IANA's names for sets that glibc has under another. */
static const struct {
    const char *iana;
    const char *iconv;
} aliases[] = {
    {"Extended_UNIX_Code_Packed_Format_for_Japanese", "EUC-JP"},
    {"IBM-Thai", "IBM1160"},
    {"IBM00858", "IBM858"},
    {"IBM01140", "IBM1140"},
    {"IBM01141", "IBM1141"},
    {"IBM01142", "IBM1142"},
    {"IBM01143", "IBM1143"},
    {"IBM01144", "IBM1144"},
    {"IBM01145", "IBM1145"},
    {"IBM01146", "IBM1146"},
    {"IBM01147", "IBM1147"},
    {"IBM01148", "IBM1148"},
    {"IBM01149", "IBM1149"},
    {"ISO-10646-UCS-2", "UCS-2BE"},
    {"ISO-10646-UCS-4", "UCS-4BE"},
    {"ISO-8859-6-E", "ISO-8859-6"},
    {"ISO-8859-6-I", "ISO-8859-6"},
    {"ISO-8859-8-E", "ISO-8859-8"},
    {"ISO-8859-8-I", "ISO-8859-8"},
    {"KS_C_5601-1987", "CP949"},
    {"KZ-1048", "RK1048"},
    {"PTCP154", "PT154"},
};

bool rt_iconv_append(iconv_t converter, const char *text, size_t size, GString *out)
{
    char *next = (char *)text;
    size_t result = 0;
    do {
        size_t used = out->len;
        size_t room = 2 * size + 32;
        g_string_set_size(out, used + room);
        char *end = out->str + used;
        result = iconv(converter, text ? &next : NULL, &size, &end, &room);
        g_string_truncate(out, (size_t)(end - out->str));
    } while (result == (size_t)-1 && errno == E2BIG);
    return result != (size_t)-1;
}

void rt_iconv_skip_mark(iconv_t encoder)
{
    char space[] = " ";
    char dropped[16];
    char *next = space;
    char *end = dropped;
    size_t size = 1;
    size_t room = sizeof dropped;
    iconv(encoder, NULL, NULL, NULL, NULL);
    iconv(encoder, &next, &size, &end, &room);
}

/* Replaces `out` with all of `text`, converted from the converter's present state. */
static bool convert_whole(iconv_t converter, const char *text, size_t size, GString *out)
{
    g_string_truncate(out, 0);
    bool converted = rt_iconv_append(converter, text, size, out);
    return rt_iconv_append(converter, NULL, 0, out) && converted;
}

static bool can_convert(const char *to, const char *from)
{
    iconv_t converter = iconv_open(to, from);
    return converter != NO_CONVERTER && iconv_close(converter) == 0;
}

static const char *locale_charset(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (!locale)
        return NULL;
    const char *charset = g_intern_string(nl_langinfo_l(CODESET, locale));
    freelocale(locale);
    return charset;
}

const char *rt_charset_find(const char *name)
{
    if (strcmp(name, "locale") == 0)
        return locale_charset();
    if (rt_charset_is_utf8(name))
        return "UTF-8";
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_ascii_strcasecmp(name, aliases[i].iana) == 0)
            return aliases[i].iconv;

    /* To iconv, no name is the locale, and //IGNORE or //TRANSLIT is leave to change text. */
    g_autofree char *upper = g_ascii_strup(name, -1);
    if (!g_ascii_isalnum(upper[0]) ||
        upper[strspn(upper, G_CSET_A_2_Z G_CSET_DIGITS "-_.:")] != '\0')
        return NULL;
    bool known = can_convert(upper, "UTF-8") && can_convert("UTF-8", upper);
    return known ? g_intern_string(upper) : NULL;
}

bool rt_charset_is_utf8(const char *charset)
{
    return g_ascii_strcasecmp(charset, "UTF-8") == 0 || g_ascii_strcasecmp(charset, "UTF8") == 0 ||
           g_ascii_strcasecmp(charset, "csUTF8") == 0;
}

bool rt_charset_is_stateless(const char *charset)
{
    /* Letters that some set shifts for, or holds back in case an accent follows. */
    static const char *const samples[] = {"Ê", "Ж", "か", "中", "한", "க"};
    iconv_t encoder = iconv_open(charset, "UTF-8");
    g_autoptr(GString) out = g_string_new(NULL);
    bool stateless = true;
    for (size_t i = 0; i < G_N_ELEMENTS(samples) && stateless; i++) {
        rt_iconv_skip_mark(encoder);
        rt_iconv_append(encoder, samples[i], strlen(samples[i]), out);
        size_t before = out->len;
        rt_iconv_append(encoder, NULL, 0, out);
        stateless = out->len == before;
    }
    iconv_close(encoder);
    return stateless;
}

/* What has been learnt of a set. All threads share it, and it is never freed. */
typedef struct {
    bool stateless;
    _Atomic uint8_t widths[CODE_POINTS];
} Knowledge;

struct RtRepertoire {
    const char *charset;
    Knowledge *known; /* NULL for UTF-8 */
    /* Opened at first need: most repertoires only look up what is known. */
    iconv_t encoder;
    iconv_t decoder;
    GString *encoded;
    GString *decoded;
};

static Knowledge *knowledge_of(const char *interned_charset)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *sets;
    pthread_mutex_lock(&lock);
    if (!sets)
        sets = g_hash_table_new(NULL, NULL);
    Knowledge *known = g_hash_table_lookup(sets, interned_charset);
    if (!known) {
        known = g_new0(Knowledge, 1);
        known->stateless = rt_charset_is_stateless(interned_charset);
        g_hash_table_insert(sets, (char *)interned_charset, known);
    }
    pthread_mutex_unlock(&lock);
    return known;
}

RtRepertoire *rt_repertoire_new(const char *charset)
{
    RtRepertoire *repertoire = g_new0(RtRepertoire, 1);
    repertoire->charset = g_intern_string(charset);
    if (!rt_charset_is_utf8(charset))
        repertoire->known = knowledge_of(repertoire->charset);
    return repertoire;
}

void rt_repertoire_free(RtRepertoire *repertoire)
{
    if (repertoire && repertoire->encoded) {
        iconv_close(repertoire->encoder);
        iconv_close(repertoire->decoder);
        g_string_free(repertoire->encoded, TRUE);
        g_string_free(repertoire->decoded, TRUE);
    }
    g_free(repertoire);
}

static void open_converters(RtRepertoire *repertoire)
{
    if (repertoire->encoded)
        return;
    repertoire->encoder = iconv_open(repertoire->charset, "UTF-8");
    repertoire->decoder = iconv_open("UTF-8", repertoire->charset);
    repertoire->encoded = g_string_new(NULL);
    repertoire->decoded = g_string_new(NULL);
}

static size_t measure_by_encoding(RtRepertoire *repertoire, const char *text, size_t size)
{
    open_converters(repertoire);
    rt_iconv_skip_mark(repertoire->encoder);
    convert_whole(repertoire->encoder, text, size, repertoire->encoded);
    return repertoire->encoded->len;
}

/* That iconv takes a character proves nothing: Shift_JIS takes a backslash, and gives back a yen
 * sign. */
static bool reads_back(RtRepertoire *repertoire, const char *text, size_t size)
{
    open_converters(repertoire);
    GString *encoded = repertoire->encoded;
    GString *decoded = repertoire->decoded;
    return convert_whole(repertoire->encoder, text, size, encoded) &&
           convert_whole(repertoire->decoder, encoded->str, encoded->len, decoded) &&
           decoded->len == size && memcmp(decoded->str, text, size) == 0;
}

static inline uint8_t width_of(RtRepertoire *repertoire, const char *character)
{
    gunichar code = (guchar)*character < 0x80 ? (guchar)*character : g_utf8_get_char(character);
    if (code >= CODE_POINTS)
        return WIDTH_MISSING;
    _Atomic uint8_t *known = &repertoire->known->widths[code];
    uint8_t width = atomic_load_explicit(known, memory_order_relaxed);
    if (G_UNLIKELY(width == WIDTH_UNKNOWN)) {
        size_t size = (size_t)(g_utf8_next_char(character) - character);
        width = reads_back(repertoire, character, size)
                    ? (uint8_t)measure_by_encoding(repertoire, character, size)
                    : WIDTH_MISSING;
        atomic_store_explicit(known, width, memory_order_relaxed);
    }
    return width;
}

static inline const char *next_character(const char *at)
{
    return G_LIKELY((guchar)*at < 0x80) ? at + 1 : g_utf8_next_char(at);
}

const char *rt_repertoire_find_missing(RtRepertoire *repertoire, const char *text, size_t size)
{
    if (!repertoire->known || size == 0)
        return NULL;
    for (const char *at = text; at < text + size; at = next_character(at))
        if (width_of(repertoire, at) == WIDTH_MISSING)
            return at;
    return NULL;
}

void rt_repertoire_escape(RtRepertoire *repertoire, const char *text, size_t size, GString *out)
{
    const char *end = text + size;
    const char *missing = NULL;
    while ((missing = rt_repertoire_find_missing(repertoire, text, (size_t)(end - text)))) {
        char reference[16];
        g_snprintf(reference, sizeof reference, "&#%u;", g_utf8_get_char(missing));
        g_string_append_len(out, text, missing - text);
        g_string_append(out, reference);
        text = g_utf8_next_char(missing);
    }
    g_string_append_len(out, text, end - text);
}

size_t rt_repertoire_measure(RtRepertoire *repertoire, const char *text, size_t size)
{
    if (!repertoire->known || size == 0)
        return size;
    if (!repertoire->known->stateless)
        return measure_by_encoding(repertoire, text, size);
    size_t total = 0;
    for (const char *at = text; at < text + size; at = next_character(at))
        total += width_of(repertoire, at);
    return total;
}

/* Characters of the set, a space after each so that no two combine. */
static GString *sample_text(RtRepertoire *repertoire, gunichar stride)
{
    GString *text = g_string_new(NULL);
    for (gunichar code = '!'; code <= 0xFFFD; code += code < 0x100 ? 1 : stride) {
        char bytes[8];
        int size = g_unichar_to_utf8(code, bytes);
        if (g_unichar_validate(code) && !rt_repertoire_find_missing(repertoire, bytes, size))
            g_string_append_c(g_string_append_len(text, bytes, size), ' ');
    }
    return text;
}

static bool suits_xml(RtRepertoire *repertoire, const char *charset, const char *name)
{
    static const char markup[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "<>/=\"&#;?![]-.:_ \t\r\n";
    if (rt_repertoire_find_missing(repertoire, markup, strlen(markup)))
        return false;

    /* A parser finds its decoder by the declared name. Under an alias that may be another
     * library's, with other tables, so then every character is tried. */
    bool aliased = repertoire->known && g_ascii_strcasecmp(charset, name) != 0;
    g_autoptr(GString) text = sample_text(repertoire, aliased ? 1 : 101);
    g_autofree char *document = g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"%s\"?>\n<sample><![CDATA[%s]]></sample>\n", name,
        text->str);
    open_converters(repertoire);
    GString *encoded = repertoire->encoded;
    if (!convert_whole(repertoire->encoder, document, strlen(document), encoded))
        return false;

    rt_xml_init();
    g_autoptr(xmlDoc) parsed = xmlReadMemory(encoded->str, (int)encoded->len, NULL, NULL,
                                             XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    const xmlNode *root = parsed ? xmlDocGetRootElement(parsed) : NULL;
    return root && root->children && xmlStrEqual(root->children->content, BAD_CAST text->str);
}

bool rt_charset_suits_xml(const char *charset, const char *name)
{
    RtRepertoire *repertoire = rt_repertoire_new(charset);
    bool suits = suits_xml(repertoire, charset, name);
    rt_repertoire_free(repertoire);
    return suits;
}
