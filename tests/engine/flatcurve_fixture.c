#include "flatcurve_fixture.h"

#include "engine/flatcurve/shard.h"

struct fixture *fixture_new(void)
{
    struct fixture *fixture = g_new0(struct fixture, 1);
    fixture->driver = ms_engine_find("flatcurve");
    fixture->settings.flatcurve.commit_limit = FIXTURE_UIDS;
    fixture->settings.flatcurve.rotate_count = FIXTURE_UIDS;
    fixture->env.settings = &fixture->settings;
    fixture->env.catalog = ms_catalog_new(test_path("index"));
    assert_ok(ms_stemmer_new((const char *[]){"en", "fr", nullptr}, &fixture->env.stemmer, &err));
    fixture->engine = fixture->driver->open(&fixture->env);
    for (size_t uid = 0; uid < FIXTURE_UIDS; uid++)
        ms_document_init(&fixture->documents[uid]);

    struct ms_mailbox_id id = {.guid = "0123456789abcdef0123456789abcdef", .uidvalidity = 1};
    fixture->mailbox = ms_mailbox_new("INBOX", &id);
    struct ms_txn *txn;
    assert_ok(ms_txn_begin_write(fixture->env.catalog, &txn, &err));
    assert_ok(ms_mailbox_put(txn, fixture->mailbox, &err));
    assert_ok(ms_txn_commit(&txn, &err));
    return fixture;
}

void fixture_free(struct fixture **fixture)
{
    g_autofree struct fixture *old = g_steal_pointer(fixture);
    for (size_t uid = 0; uid < FIXTURE_UIDS; uid++)
        ms_document_clear(&old->documents[uid]);
    ms_mailbox_free(&old->mailbox);
    old->driver->close(old->engine);
    ms_stemmer_free(&old->env.stemmer);
    ms_catalog_free(&old->env.catalog);
}

void fixture_write(struct fixture *fixture, uint32_t uid, const char *lines)
{
    struct ms_fields shown;
    ms_fields_init(&shown);
    g_auto(GStrv) split = g_strsplit(lines, "\n", 0);
    for (char **line = split; *line != nullptr; line++) {
        const char *text = *line;
        size_t name_len = strspn(text, "abcdefghijklmnopqrstuvwxyz-");
        if (name_len > 0 && strncmp(text + name_len, ": ", 2) == 0) {
            ms_fields_begin(&shown, MS_FIELD_HEADER, text, name_len);
            text += name_len + 2;
        } else if (text[0] == '+') {
            ms_fields_begin(&shown, MS_FIELD_OTHER, nullptr, 0);
            text++;
        } else {
            ms_fields_begin(&shown, MS_FIELD_BODY, nullptr, 0);
        }
        g_string_append(shown.text, text);
        ms_fields_end(&shown);
    }
    ms_document_fold(&fixture->documents[uid], &shown);
    ms_fields_clear(&shown);
}

static struct ms_uids parse(const char *text)
{
    struct ms_uids uids = {};
    ck_assert(ms_uids_parse(&uids, text));
    return uids;
}

static struct ms_batch *flush(struct fixture *fixture, const struct ms_uids *uids)
{
    struct ms_txn *txn;
    struct ms_batch *batch;
    assert_ok(ms_txn_begin_read(fixture->env.catalog, &txn, &err));
    assert_ok(fixture->driver->batch_begin(fixture->engine, txn, fixture->mailbox, &batch, &err));
    ms_txn_end(&txn);
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0;) {
        struct ms_place place = {.uid = uid, .message = uid};
        assert_ok(fixture->driver->batch_add(batch, &place, &fixture->documents[uid], &err));
    }
    assert_ok(fixture->driver->batch_flush(batch, &err));
    return batch;
}

void fixture_flush_only(struct fixture *fixture, const char *uids)
{
    MS_AUTO_UIDS struct ms_uids set = parse(uids);
    fixture->driver->batch_free(flush(fixture, &set));
}

bool fixture_index(struct fixture *fixture, const char *uids)
{
    MS_AUTO_UIDS struct ms_uids set = parse(uids);
    struct ms_batch *batch = flush(fixture, &set);
    struct ms_txn *txn;
    bool untidy = false;
    assert_ok(ms_txn_begin_write(fixture->env.catalog, &txn, &err));
    assert_ok(fixture->driver->batch_publish(batch, txn, &untidy, &err));
    for (uint32_t uid = 0; (uid = ms_uids_next(&set, uid)) != 0;) {
        struct ms_place place = {.uid = uid, .message = uid};
        assert_ok(ms_places_add(txn, fixture->mailbox->number, &place, 1, &err));
    }
    ms_uids_unite(&fixture->mailbox->indexed, &set);
    assert_ok(ms_mailbox_put(txn, fixture->mailbox, &err));
    assert_ok(ms_txn_commit(&txn, &err));
    fixture->driver->batch_free(batch);
    return untidy;
}

void fixture_expunge(struct fixture *fixture, const char *uids)
{
    MS_AUTO_UIDS struct ms_uids set = parse(uids);
    struct ms_txn *txn;
    assert_ok(ms_txn_begin_write(fixture->env.catalog, &txn, &err));
    assert_ok(ms_places_remove(txn, fixture->mailbox->number, &set, &err));
    ms_uids_subtract(&fixture->mailbox->indexed, &set);
    assert_ok(ms_mailbox_put(txn, fixture->mailbox, &err));
    assert_ok(ms_txn_commit(&txn, &err));
}

void fixture_tidy(struct fixture *fixture, bool thorough)
{
    bool more = true;
    for (int steps = 0; more; steps++) {
        ck_assert_int_lt(steps, FIXTURE_UIDS);
        assert_ok(fixture->driver->tidy(fixture->engine, thorough, &more, &err));
    }
}

void answer_clear(struct answer *answer)
{
    ms_uids_clear(&answer->definite);
    ms_uids_clear(&answer->maybe);
}

struct ms_query *fixture_query(struct fixture *fixture, const char *scope, const char *typed)
{
    enum ms_search_field field = MS_SEARCH_HEADER;
    if (strcmp(scope, "body") == 0)
        field = MS_SEARCH_BODY;
    else if (strcmp(scope, "text") == 0)
        field = MS_SEARCH_TEXT;
    struct ms_query *query = ms_query_new_value(field, field == MS_SEARCH_HEADER ? scope : nullptr,
                                                typed, strlen(typed));
    ms_query_add_stems(query, fixture->env.stemmer);
    return query;
}

struct snapshot {
    struct ms_txn *own_txn;
    GArray *places;
    struct ms_scope_folder folder;
    struct ms_scope scope;
};

static void snapshot_open(struct snapshot *snapshot, struct fixture *fixture, struct ms_txn *txn)
{
    if (txn == nullptr) {
        assert_ok(ms_txn_begin_read(fixture->env.catalog, &snapshot->own_txn, &err));
        txn = snapshot->own_txn;
    }
    assert_ok(ms_places_load(txn, fixture->mailbox->number, &snapshot->places, &err));
    snapshot->folder = (struct ms_scope_folder){fixture->mailbox, snapshot->places};
    snapshot->scope = (struct ms_scope){txn, &snapshot->folder, 1, FIXTURE_UIDS};
}

static void snapshot_close(struct snapshot *snapshot)
{
    g_array_unref(snapshot->places);
    ms_txn_end(&snapshot->own_txn);
}

enum ms_status fixture_match(struct fixture *fixture, struct ms_txn *txn,
                             const struct ms_query *query, bool ranked, struct answer *answer_r,
                             struct ms_error *err)
{
    MS_AUTO(snapshot_close) struct snapshot snapshot = {};
    snapshot_open(&snapshot, fixture, txn);
    MS_AUTO_BITSET struct ms_bitset wanted = ms_bitset_new(FIXTURE_UIDS);
    for (uint32_t uid = 0; uid < FIXTURE_UIDS; uid++)
        ms_bitset_add(&wanted, uid);

    *answer_r = (struct answer){};
    struct ms_match match = {&wanted, ms_bitset_new(FIXTURE_UIDS), ms_bitset_new(FIXTURE_UIDS),
                             .frequency = ranked ? answer_r->frequency : nullptr};
    enum ms_status status =
        fixture->driver->match(fixture->engine, &snapshot.scope, &query->value, &match, err);
    for (uint32_t uid = 0; status == MS_OK && uid < FIXTURE_UIDS; uid++) {
        if (ms_bitset_has(&match.definite, uid))
            ms_uids_add(&answer_r->definite, uid);
        else if (ms_bitset_has(&match.maybe, uid))
            ms_uids_add(&answer_r->maybe, uid);
    }
    ms_bitset_clear(&match.definite);
    ms_bitset_clear(&match.maybe);
    return status;
}

enum ms_status fixture_check(struct fixture *fixture, struct ms_error *err)
{
    MS_AUTO(snapshot_close) struct snapshot snapshot = {};
    snapshot_open(&snapshot, fixture, nullptr);
    return fixture->driver->check(fixture->engine, &snapshot.scope, err);
}

void fixture_expect(struct fixture *fixture, const char *scope, const char *typed,
                    const char *expected)
{
    MS_AUTO(ms_query_free) struct ms_query *query = fixture_query(fixture, scope, typed);
    MS_AUTO(answer_clear) struct answer answer;
    assert_ok(fixture_match(fixture, nullptr, query, false, &answer, &err));
    g_autoptr(GString) got = g_string_new(nullptr);
    ms_uids_format(&answer.definite, got);
    if (answer.maybe.count > 0)
        ms_uids_format(&answer.maybe, g_string_append_c(got, '?'));
    ck_assert_msg(strcmp(got->str, expected) == 0, "%s:%.60s gave \"%s\", not \"%s\"", scope, typed,
                  got->str, expected);
}

static GPtrArray *load_shards(struct fixture *fixture)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    GPtrArray *shards;
    assert_ok(ms_txn_begin_read(fixture->env.catalog, &txn, &err));
    assert_ok(ms_shards_load(txn, fixture->mailbox->number, &shards, &err));
    return shards;
}

char *fixture_shards(struct fixture *fixture)
{
    g_autoptr(GPtrArray) shards = load_shards(fixture);
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < shards->len; i++) {
        const struct ms_shard *shard = shards->pdata[i];
        ms_uids_format(&shard->uids, g_string_append(text, i > 0 ? "|" : ""));
    }
    return g_string_free(text, FALSE);
}

char *fixture_shard_file(struct fixture *fixture, const char *name)
{
    g_autoptr(GPtrArray) shards = load_shards(fixture);
    g_autofree char *dir = ms_shard_path(fixture->env.catalog, shards->pdata[0]);
    return g_build_filename(dir, name, nullptr);
}
