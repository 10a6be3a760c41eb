/* Random mail, labels, changes and searches, on every engine, against the plain scan.
 * MAILSEEK_SEED in the environment runs another seed. */
#include "base/file.h"
#include "buildmail/buildmail.h"
#include "query/scan.h"
#include "service/fixture.h"
#include "service/personal/labelling.h"
#include "service/random_mail.h"
#include "service/search/inspect.h"

enum {
    ROUNDS = 24,
    SEARCHES_PER_ROUND = 60,
};

static const char *const folders[] = {"INBOX", "Archive"};

struct copy {
    size_t folder;
    uint32_t uid;
    guint message;
    const char *file;
    bool flagged;
    bool expunged;
    bool removed;
};

/* What filters ask of a message. */
struct truth {
    uint32_t date;
    bool has_attachment;
    bool is_work;
};

struct model {
    GRand *random;
    GPtrArray *raw;    /* by message */
    GArray *documents; /* the same, folded */
    GArray *truths;
    GArray *copies;
    uint32_t last_uid[G_N_ELEMENTS(folders)];
    struct ms_builder *builder;
    struct ms_stemmer *stemmer;
};

static int roll(const struct model *model, int sides)
{
    return g_rand_int_range(model->random, 0, sides);
}

static guint new_message(struct model *model)
{
    int day = 1 + roll(model, RANDOM_DAYS);
    g_autofree char *undated = random_mail(model->random);
    char *raw = g_strdup_printf("Date: %d Mar 2026 00:00:00 +0000\nX-Number: <%u>\n%s", day,
                                model->raw->len, undated);
    const struct ms_mail *mail = ms_builder_build(model->builder, raw, strlen(raw));
    struct truth truth = {.date = (uint32_t)mail->date, .has_attachment = mail->has_attachment};
    g_array_append_val(model->truths, truth);
    struct ms_document document;
    ms_document_init(&document);
    ms_document_fold(&document, &mail->fields);
    g_ptr_array_add(model->raw, raw);
    g_array_append_val(model->documents, document);
    return model->raw->len - 1;
}

static void deliver_some(struct model *model)
{
    for (int count = 1 + roll(model, 14); count > 0; count--) {
        struct copy copy = {.folder = (size_t)roll(model, G_N_ELEMENTS(folders))};
        bool is_copy = model->raw->len > 0 && roll(model, 6) == 0;
        copy.message = is_copy ? (guint)roll(model, (int)model->raw->len) : new_message(model);
        copy.uid = model->last_uid[copy.folder] += roll(model, 10) == 0 ? 1 + roll(model, 500) : 1;
        copy.file =
            test_deliver(USER, folders[copy.folder], copy.uid, model->raw->pdata[copy.message]);
        g_array_append_val(model->copies, copy);
    }
}

static void remove_some(struct model *model)
{
    for (int count = roll(model, 4); count > 0; count--) {
        struct copy *copy =
            &g_array_index(model->copies, struct copy, roll(model, (int)model->copies->len));
        if (roll(model, 3) > 0) {
            expunge(folders[copy->folder], copy->uid);
            copy->expunged = true;
        }
        if (!copy->removed && roll(model, 2) == 0) {
            ck_assert_int_eq(unlink(copy->file), 0);
            copy->removed = true;
        }
    }
}

static void label_some(struct model *model)
{
    for (int count = roll(model, 6); count > 0; count--) {
        struct copy *copy =
            &g_array_index(model->copies, struct copy, roll(model, (int)model->copies->len));
        if (copy->removed || copy->expunged)
            continue;
        if (roll(model, 2) == 0) {
            copy->flagged = !copy->flagged;
            copy->file = test_set_flags(copy->file, copy->flagged ? "FS" : "S");
            continue;
        }
        g_autofree char *number = g_strdup_printf("<%u>", copy->message);
        MS_AUTO(ms_query_free)
        struct ms_query *query =
            ms_query_new_value(MS_SEARCH_HEADER, "x-number", number, strlen(number));
        bool *is_work = &g_array_index(model->truths, struct truth, copy->message).is_work;
        struct ms_labelling labelling = {.name = "work/tax", .remove = *is_work, .query = query};
        config->scan_time_ms = 60000;
        assert_ok(ms_service_label(service, USER, &labelling, &err));
        ck_assert_uint_eq(labelling.changed, 1);
        *is_work = !*is_work;
    }
}

static void do_upkeep(struct model *model)
{
    int action = roll(model, 8);
    if (action == 0) {
        assert_ok(ms_service_rescan(service, USER, nullptr, &err));
        for (guint i = 0; i < model->copies->len; i++)
            g_array_index(model->copies, struct copy, i).expunged = false;
    }
    if (action == 1)
        tidy(true);
    if (action <= 5)
        follow_up();
    if (action == 6)
        fixture_open();
}

static bool is_indexed(const struct copy *copy)
{
    struct ms_inspect request = {.mailbox = FOLDER(folders[copy->folder]), .uid = copy->uid};
    MS_AUTO(ms_inspection_clear) struct ms_inspection inspection = {};
    assert_ok(ms_service_inspect(service, USER, &request, &inspection, &err));
    return strcmp(inspection.state, "pending") != 0;
}

struct subject {
    const struct model *model;
    const struct copy *copy;
};

static bool has_label(const struct ms_facts *facts, const struct ms_filter *filter)
{
    const struct model *model = ((const struct subject *)facts->context)->model;
    const struct copy *copy = ((const struct subject *)facts->context)->copy;
    if (g_str_has_prefix(filter->text, "work"))
        return g_array_index(model->truths, struct truth, copy->message).is_work;
    bool flagged = copy->flagged;
    for (guint i = 0; !flagged && i < model->copies->len; i++) {
        const struct copy *other = &g_array_index(model->copies, struct copy, i);
        flagged = other->message == copy->message && other->flagged && !other->expunged &&
                  !other->removed && is_indexed(other);
    }
    return flagged;
}

static bool copy_matches(const struct model *model, const struct copy *copy,
                         const struct ms_query *query)
{
    const struct truth *truth = &g_array_index(model->truths, struct truth, copy->message);
    struct ms_facts facts = {
        .folder = folders[copy->folder],
        .date = truth->date,
        .size = (uint32_t)strlen(model->raw->pdata[copy->message]),
        .has_attachment = truth->has_attachment,
        .has_label = has_label,
        .context = &(struct subject){model, copy},
    };
    return ms_scan_matches_with(query,
                                &g_array_index(model->documents, struct ms_document, copy->message),
                                &facts, model->stemmer);
}

static struct ms_uids scan_folder(const struct model *model, size_t folder,
                                  const struct ms_query *query)
{
    struct ms_uids uids = {};
    for (guint i = 0; i < model->copies->len; i++) {
        const struct copy *copy = &g_array_index(model->copies, struct copy, i);
        if (copy->folder == folder && !copy->expunged && !copy->removed &&
            copy_matches(model, copy, query))
            ms_uids_add(&uids, copy->uid);
    }
    return uids;
}

static void assert_subset(const struct ms_uids *part, const struct ms_uids *whole, const char *what,
                          const struct ms_query *query)
{
    MS_AUTO_UIDS struct ms_uids outside = ms_uids_copy(part);
    ms_uids_subtract(&outside, whole);
    if (outside.count == 0)
        return;
    g_autoptr(GString) text = g_string_new(nullptr);
    describe_query(query, text);
    ck_abort_msg("UID %u is %s for %.1000s", ms_uids_next(&outside, 0), what, text->str);
}

static void check_answer(const struct model *model, struct ms_search *search, bool settled)
{
    config->scan_time_ms = settled ? 60000 : 0;
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
    assert_ok(ms_service_search(service, USER, search, &result, &err));
    ck_assert_uint_eq(result->folders->len, search->mailbox != nullptr ? 1 : G_N_ELEMENTS(folders));
    for (guint i = 0; i < result->folders->len; i++) {
        const struct ms_folder_result *folder = result->folders->pdata[i];
        MS_AUTO_UIDS struct ms_uids truth =
            scan_folder(model, strcmp(folder->name, folders[0]) == 0 ? 0 : 1, search->query);
        MS_AUTO_UIDS struct ms_uids possible = ms_uids_copy(&folder->definite);
        if (settled)
            assert_subset(&folder->maybe, &(struct ms_uids){}, "left a maybe", search->query);
        else if (strcmp(config->engine, "lmdb") == 0 && config->catalog_only[0] == nullptr &&
                 folder->maybe.count > 0)
            ck_assert_uint_gt(ms_uids_next(&folder->maybe, 0), folder->checkpoint);
        ms_uids_unite(&possible, &folder->maybe);
        assert_subset(&folder->definite, &truth, "a false hit", search->query);
        assert_subset(&truth, &possible, "missed", search->query);
    }
}

static void check_searches(const struct model *model)
{
    for (int i = 0; i < SEARCHES_PER_ROUND; i++) {
        MS_AUTO(ms_query_free)
        struct ms_query *query = random_query(model->random, model->documents);
        const struct ms_mailbox_ref *folder = FOLDER(folders[roll(model, G_N_ELEMENTS(folders))]);
        struct ms_search search = {
            .mailbox = roll(model, 3) > 0 ? folder : nullptr,
            .query = query,
            .strict = roll(model, 4) == 0,
            .reply = roll(model, MS_REPLY_HITS + 1),
            .limit = 5,
        };
        check_answer(model, &search, i % 4 == 0);
    }
}

static void configure_small_commits(int engine)
{
    fixture_configure(engine);
    g_strfreev(config->languages);
    config->languages = g_strsplit("en de fr ru", " ", 0);
    config->commit_limit = 5;
    config->engine_settings.flatcurve.rotate_count = 12;
    config->engine_settings.flatcurve.optimize_limit = 3;
}

static void model_clear(struct model *model)
{
    for (guint i = 0; i < model->documents->len; i++)
        ms_document_clear(&g_array_index(model->documents, struct ms_document, i));
    g_array_unref(model->documents);
    g_array_unref(model->truths);
    g_array_unref(model->copies);
    g_ptr_array_unref(model->raw);
    ms_builder_free(&model->builder);
    ms_stemmer_free(&model->stemmer);
    g_rand_free(model->random);
}

static void run_model(int rounds)
{
    fixture_open();
    const char *seed = g_getenv("MAILSEEK_SEED");
    MS_AUTO(model_clear)
    struct model model = {
        .random = g_rand_new_with_seed(
            seed != nullptr ? (guint32)g_ascii_strtoull(seed, nullptr, 10) : 1),
        .raw = g_ptr_array_new_with_free_func(g_free),
        .documents = g_array_new(FALSE, FALSE, sizeof(struct ms_document)),
        .truths = g_array_new(FALSE, FALSE, sizeof(struct truth)),
        .copies = g_array_new(FALSE, FALSE, sizeof(struct copy)),
        .builder = ms_builder_new(),
    };
    assert_ok(ms_stemmer_new((const char *const *)config->languages, &model.stemmer, &err));
    while (model.last_uid[0] == 0 || model.last_uid[1] == 0)
        deliver_some(&model);

    for (int round = 0; round < rounds; round++) {
        deliver_some(&model);
        for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
            index_up_to(folders[i], model.last_uid[i] - (uint32_t)roll(&model, 2));
        label_some(&model);
        remove_some(&model);
        do_upkeep(&model);
        check_searches(&model);
        /* Forgets that searches have needed a folder's content, so that both tiers stay in play. */
        if (roll(&model, 3) > 0)
            assert_ok(
                ms_remove_tree(test_keep(g_build_filename(index_dir(), "content", nullptr)), &err));
        /* A search that meets damage hides it behind the scan; this does not. */
        assert_ok(ms_service_check(service, USER, &err));
    }
}

START_TEST(answers_equal_the_scan)
{
    configure_small_commits(_i);
    run_model(ROUNDS);
}
END_TEST

START_TEST(answers_equal_the_scan_with_two_tiers)
{
    configure_small_commits(_i);
    assert_ok(ms_config_override(config, "fts_catalog_only", "Archive", &err));
    assert_ok(ms_config_override(config, "fts_content_labels", "flagged", &err));
    run_model(ROUNDS / 2);
}
END_TEST

/* Keys and values. Each stands alone first, since one kind of maybe can hide another's loss. */
static const char *const savings[][11] = {
    {"language_filters", "lowercase, stopwords, snowball"},
    {"fts_flatcurve_min_term_size", "4"},
    {"fts_language_tokenizer_generic_token_maxlen", "12"},
    {"fts_language_tokenizer_address_token_maxlen", "8"},
    {"fts_flatcurve_substring_search", "false"},
    {"fts_flatcurve_substring_search", "false", "fts_flatcurve_prefix_search", "no"},
    {"fts_flatcurve_substring_search", "false", "fts_flatcurve_prefix_search", "3-5",
     "language_filters", "stopwords, snowball", "fts_flatcurve_min_term_size", "2",
     "fts_language_tokenizer_generic_token_maxlen", "30"},
};

START_TEST(answers_equal_the_scan_when_flatcurve_is_narrowed)
{
    configure_small_commits(0);
    assert_ok(ms_config_override(config, "fts_engine", "flatcurve", &err));
    for (const char *const *setting = savings[_i]; *setting != nullptr; setting += 2)
        assert_ok(ms_config_override(config, setting[0], setting[1], &err));
    run_model(ROUNDS / 3);
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, answers_equal_the_scan);
    add_engine_test(tests, answers_equal_the_scan_with_two_tiers);
    tcase_add_loop_test(tests, answers_equal_the_scan_when_flatcurve_is_narrowed, 0,
                        G_N_ELEMENTS(savings));
}
