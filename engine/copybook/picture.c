#include "copybook/picture.h"

typedef struct {
    size_t size, nines, nines_after_point;
    size_t leading_ps, trailing_ps;
    bool has_point, has_sign, is_text;
} Symbols;

/* The 5 of X(5), or 1. 0 if it is no count. */
static size_t take_count(const char **at)
{
    if (**at != '(')
        return 1;
    size_t digits = strspn(*at + 1, G_CSET_DIGITS);
    if ((*at)[digits + 1] != ')')
        return 0;
    guint64 count = g_ascii_strtoull(*at + 1, NULL, 10);
    *at += digits + 2;
    return MIN(count, RT_LONGEST_RECORD + 1);
}

/* False if the symbol cannot stand there. */
static bool add_symbol(Symbols *all, char symbol, size_t count)
{
    switch (symbol) {
    case 'S':
        all->has_sign =
            count == 1 && !all->has_sign && all->size + all->leading_ps == 0 && !all->has_point;
        return all->has_sign;
    case 'V':
        all->has_point = count == 1 && !all->has_point && all->leading_ps == 0;
        return all->has_point;
    case 'P':
        *(all->size == 0 ? &all->leading_ps : &all->trailing_ps) += count;
        return all->size == 0 || !(all->has_point || all->leading_ps > 0);
    case '9':
        all->size += count;
        all->nines += count;
        all->nines_after_point += all->has_point || all->leading_ps > 0 ? count : 0;
        return all->trailing_ps == 0;
    default:
        all->size += count;
        all->is_text = true;
        return strchr("XAZB0/,.+-*$", symbol) != NULL;
    }
}

const char *rt_picture_parse(const char *picture, RtStorage *storage)
{
    Symbols all = {0};
    for (const char *at = picture; *at;) {
        char symbol = g_ascii_toupper(*at++);
        size_t count = 2;
        if (g_ascii_strcasecmp(at - 1, "CR") == 0 || g_ascii_strcasecmp(at - 1, "DB") == 0) {
            symbol = 'X';
            at++;
        } else {
            count = take_count(&at);
        }
        if (strchr("NGUE1", symbol))
            return "is for double-byte text, floating point or bits, which rowtree does not read; "
                   "make the item a FILLER with an X for each byte";
        if (count == 0 || !add_symbol(&all, symbol, count))
            return "is not valid; write one such as X(10) or S9(5)V99";
    }
    if (all.size == 0 || (all.is_text && all.has_sign))
        return "is not valid; write one such as X(10) or S9(5)V99";
    *storage = (RtStorage){RT_USAGE_TEXT, .size = MIN(all.size, RT_LONGEST_RECORD + 1)};
    if (all.is_text)
        return NULL;
    if (all.nines + all.leading_ps + all.trailing_ps > RT_MOST_STORED_DIGITS)
        return "has too many digits; the limit is 38";
    int scale = (int)(all.nines_after_point + all.leading_ps) - (int)all.trailing_ps;
    *storage = (RtStorage){RT_USAGE_ZONED, all.nines, all.nines, scale, .is_signed = all.has_sign};
    return NULL;
}
