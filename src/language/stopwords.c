/* The lists are short on purpose: articles, prepositions, conjunctions, pronouns and auxiliaries.
 * A rarer word would save next to nothing, and make every search for a piece of it slow. A change
 * to a list changes the settings checksum of those who use it. */
#include "language/stopwords.h"

#include "language/fold.h"

enum {
    LONGEST_BYTES = 31
};

static const struct {
    const char *code;
    const char *words;
} lists[] = {
    {"en", "a an the this that these those "
           "at by for from in into of on to with "
           "and as but if or so than "
           "i me my you your he his she her it its we our they them their which who what "
           "am is are was were be been has have had do does did would not there"},
    {"fr", "le la les l un une des du ce cet cette ces "
           "à au aux avec dans de d en par pour sur "
           "et mais ou que qu qui si "
           "je j me tu te il elle on nous vous ils elles se s c y mon ma mes sa ses notre votre "
           "est sont être a ai avons avez ont ne n pas"},
    {"de", "der die das den dem des ein eine einen einem einer eines "
           "am an auf aus bei für im in mit nach über um vom von zu zum zur "
           "aber als auch dass oder und wenn wie "
           "ich du er sie es wir ihr mir mich uns sich ihre ihnen "
           "bin ist sind war habe hat haben wird werden nicht"},
    {"it", "il lo la i gli le l un uno una questo questa "
           "a al alla con da dal di del della dei delle in nel nella per su sul tra "
           "e ed che come ma o se anche "
           "io tu lui lei noi voi mi ti ci vi si ne "
           "è sono ho ha hanno non"},
    {"pt", "o a os as um uma este esta isso "
           "ao à com de do da dos das em no na nos nas para pelo pela por "
           "e como mas ou que se "
           "eu você ele ela nós eles elas me te lhe meu minha seu sua "
           "é são foi ser está tem não"},
    {"ru", "в во для до за из к на о об от по при с со у "
           "а и или как но если что чтобы то "
           "я ты он она оно мы вы они меня мне его ее их нас нам вас вам это этот эта "
           "был была было были быть бы же ли не так уже"},
    {"es", "el la los las lo un una este esta esto "
           "a al con de del en para por sin sobre "
           "y e o como pero que si "
           "yo tú él ella usted ellos me te se le les nos mi su sus "
           "es son fue ser está ha han hay no"},
    {"uk", "в у від для до з із за на по при про "
           "а і й та або але як якщо що щоб то чи "
           "я ти він вона воно ми ви вони мене мені його її їх нас нам вас вам це цей ця "
           "є був була було були бути б би ж же не так вже"},
};

struct ms_stopwords {
    char **words;
    GHashTable *set; /* borrows the words */
};

struct ms_stopwords *ms_stopwords_new(const char *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (strcmp(lists[i].code, code) != 0)
            continue;
        g_autoptr(GString) folded = g_string_new(nullptr);
        ms_fold(lists[i].words, strlen(lists[i].words), folded, nullptr);
        struct ms_stopwords *stopwords = g_new(struct ms_stopwords, 1);
        stopwords->words = g_strsplit(folded->str, " ", -1);
        stopwords->set = g_hash_table_new(g_str_hash, g_str_equal);
        for (char **word = stopwords->words; *word != nullptr; word++)
            g_hash_table_add(stopwords->set, *word);
        return stopwords;
    }
    return nullptr;
}

void ms_stopwords_free(struct ms_stopwords **stopwords)
{
    if (*stopwords == nullptr)
        return;
    g_hash_table_unref((*stopwords)->set);
    g_strfreev((*stopwords)->words);
    g_clear_pointer(stopwords, g_free);
}

char *ms_stopwords_codes(void)
{
    GString *codes = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_string_append_printf(codes, "%s%s", i > 0 ? ", " : "", lists[i].code);
    return g_string_free(codes, FALSE);
}

bool ms_stopwords_contain(const struct ms_stopwords *stopwords, const char *folded, size_t len)
{
    if (len > LONGEST_BYTES)
        return false;
    char word[LONGEST_BYTES + 1];
    memcpy(word, folded, len);
    word[len] = '\0';
    return g_hash_table_contains(stopwords->set, word);
}

const char *const *ms_stopwords_words(const struct ms_stopwords *stopwords)
{
    return (const char *const *)stopwords->words;
}
