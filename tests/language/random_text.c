#include "random_text.h"

static const struct {
    gint32 first;
    gint32 last;
} ranges[] = {
    {'a', 'z'},       {'A', 'Z'},         {0x01, 0x7f},     {' ', ' '},         {'\t', '\r'},
    {0x80, 0x24f},    {0x300, 0x36f},     {0x370, 0x3ff},   {0x400, 0x45f},     {0x5b0, 0x6ff},
    {0x900, 0xdff},   {0xe00, 0xfff},     {0x1100, 0x11ff}, {0x1e00, 0x1fff},   {0x2000, 0x218f},
    {0x3000, 0x33ff}, {0x4e00, 0x4eff},   {0xac00, 0xacff}, {0xfb00, 0xfeff},   {0xff00, 0xffef},
    {0x435, 0x435},   {0x1d400, 0x1d7ff}, {0x306, 0x308},   {0x1f600, 0x1f64f},
};

GString *random_text(GRand *random)
{
    GString *text = g_string_new(nullptr);
    for (int runs = g_rand_int_range(random, 0, 24); runs > 0; runs--) {
        bool is_ascii = g_rand_boolean(random);
        int range = g_rand_int_range(random, 0, is_ascii ? 5 : (gint32)G_N_ELEMENTS(ranges));
        bool is_long =
            g_rand_int_range(random, 0, 8) == 0 && (is_ascii || ranges[range].first > 0x36f);
        for (int count = g_rand_int_range(random, 1, is_long ? 90 : 4); count > 0; count--) {
            gint32 code = g_rand_int_range(random, ranges[range].first, ranges[range].last + 1);
            g_string_append_unichar(text, (gunichar)code);
        }
    }
    return text;
}

size_t random_cut(GRand *random, const GString *text)
{
    size_t at = (size_t)g_rand_int_range(random, 0, (gint32)text->len + 1);
    while ((text->str[at] & 0xc0) == 0x80)
        at--;
    return at;
}
