/* Language names, stopword lists and detection. */
#include "base/scope.h"
#include "language/fold.h"
#include "language/languages.h"
#include "support/test.h"

static const char *const codes[] = {"en", "fr", "de", "it", "pt", "ru", "es", "uk", nullptr};

/* In the order of the codes. Each starts with a stopword. */
static const char *const texts[] = {
    "The meeting has been moved to Thursday, because the room is not available this week.",
    "La réunion est reportée à jeudi, parce que la salle n'est pas disponible cette semaine.",
    "Die Besprechung wird auf Donnerstag verschoben, weil der Raum diese Woche nicht frei ist.",
    "La riunione è stata spostata a giovedì, perché la sala non è disponibile questa settimana.",
    "A reunião foi adiada para quinta-feira, porque a sala não está disponível nesta semana e "
    "os colegas do escritório ainda não voltaram.",
    "Мы перенесли совещание на четверг, потому что на этой неделе комната будет занята.",
    "La reunión se ha trasladado al jueves, porque la sala no está disponible y los compañeros "
    "de la oficina todavía no han vuelto.",
    "Ми перенесли нараду на четвер, тому що цього тижня кімната буде зайнята іншими відділами.",
};

static struct ms_detector *detector_of(const char *const *set, uint64_t sample_bytes)
{
    struct ms_detector *detector = nullptr;
    assert_ok(
        ms_detector_new(set, (struct ms_detection_limits){sample_bytes, 10}, &detector, &err));
    return detector;
}

START_TEST(each_language_is_detected_and_has_stopwords)
{
    g_autoptr(GString) folded = g_string_new(nullptr);
    ms_fold(texts[_i], strlen(texts[_i]), folded, nullptr);
    MS_AUTO(ms_detector_free) struct ms_detector *detector = detector_of(codes, 1024);
    ck_assert_uint_eq(ms_detector_detect(detector, folded->str, folded->len), _i);

    MS_AUTO(ms_stopwords_free) struct ms_stopwords *stopwords = ms_stopwords_new(codes[_i]);
    ck_assert(ms_stopwords_contain(stopwords, folded->str, strcspn(folded->str, " ")));
    ck_assert(!ms_stopwords_contain(stopwords, "invoice", strlen("invoice")));
    for (const char *const *word = ms_stopwords_words(stopwords); *word != nullptr; word++)
        ck_assert_msg(ms_stemmer_accepts(*word, strlen(*word)), "\"%s\" is no word", *word);
}
END_TEST

START_TEST(too_little_text_gives_the_first_language)
{
    /* There is no model for the second. */
    static const char *const set[] = {"en", "aa", "ru", nullptr};
    const char *russian = texts[5];
    MS_AUTO(ms_detector_free) struct ms_detector *detector = detector_of(set, 15);
    ck_assert_uint_eq(ms_detector_detect(detector, "", 0), 0);
    ck_assert_uint_eq(ms_detector_detect(detector, russian, strlen("Мы пер")), 0);
    /* The first sample has too few letters, and ends inside one. */
    ck_assert_uint_eq(ms_detector_detect(detector, russian, strlen(russian)), 2);
}
END_TEST

START_TEST(a_language_has_one_code)
{
    static const char *const names[][2] = {{"DE", "de"},  {"deu", "de"},        {"German", "de"},
                                           {"ukr", "uk"}, {"porter", "porter"}, {"xx", nullptr},
                                           {"", nullptr}, {"en-US", nullptr}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *code = ms_language_code(names[i][0]);
        ck_assert_pstr_eq(code, names[i][1]);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, each_language_is_detected_and_has_stopwords, 0, G_N_ELEMENTS(texts));
    tcase_add_test(tests, too_little_text_gives_the_first_language);
    tcase_add_test(tests, a_language_has_one_code);
}
