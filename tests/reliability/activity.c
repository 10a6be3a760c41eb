#include "reliability/activity.h"

#include "reliability/injection.h"

enum {
    BURST = 4,
    SMALL_MAIL_WORDS = 30,
    MAILS_KEPT = 24,
};

static unsigned mail_words(struct world *world)
{
    return world_pick(world, 6) == 0 ? LARGE_MAIL_WORDS : SMALL_MAIL_WORDS;
}

struct world *activity_configure(int variant)
{
    injection_start();
    return world_new(variant, "  fts_min_free_disk: 0\n"
                              "  fts_flatcurve_rotate_count: 3\n"
                              "  fts_flatcurve_optimize_limit: 3\n");
}

void activity_populate(struct world *world)
{
    test_daemon_run(&world->daemon);
    ck_assert(world_deliver(world, world_add_folder(world, TEST_USER, "INBOX"), LARGE_MAIL_WORDS));
    ck_assert(world_deliver(world, world_add_folder(world, TEST_USER, "Work"), SMALL_MAIL_WORDS));
    world_settle_all(world);
}

struct world *activity_start(int variant)
{
    struct world *world = activity_configure(variant);
    activity_populate(world);
    return world;
}

/* The files stay, so that only the index can know of it. */
static void expunge_some(struct world *world, struct folder *folder, unsigned count)
{
    for (struct mail *mail; count-- > 0 && (mail = world_pick_mail(world, folder)) != nullptr;)
        world_expunge(world, folder, mail);
}

void activity_prepare(struct world *world, enum activity activity)
{
    struct folder *folder = world_pick_folder(world);
    if (folder->mails->len > MAILS_KEPT) {
        expunge_some(world, folder, MAILS_KEPT / 2);
        world_purge(folder);
    }
    for (unsigned i = 0; activity != ACTIVITY_DELIVERY && i < BURST; i++) {
        ck_assert_msg(world_deliver(world, folder, mail_words(world)), "%s", world->reply->str);
        world_settle(world, folder);
    }
    if (activity >= ACTIVITY_MERGE)
        expunge_some(world, folder, BURST / 2);
}

static void rescan_by_declaring(struct world *world, const struct folder *folder)
{
    g_autoptr(GString) uids = g_string_new(nullptr);
    for (guint i = 0; i < folder->mails->len; i++) {
        const struct mail *mail = folder->mails->pdata[i];
        g_string_append_printf(uids, "%s%u", i > 0 ? "," : "", mail->uid);
    }
    world_ask(world, "DECLARE\t%s\t%s\t\t0\t1\t%u\t%s\trescan=1", folder->user, folder->name,
              folder->last_uid, uids->str);
}

/* A rescan forgets expunges, so their files go first. It also finds mail that nobody announced. */
static void rescan(struct world *world)
{
    struct folder *folder = world_pick_folder(world);
    world_purge(folder);
    world_store(world, folder, world_compose(world, mail_words(world)));
    if (world->pushed)
        rescan_by_declaring(world, folder);
    else
        world_ask(world, "RESCAN\t%s\t%s\t\t0", folder->user, folder->name);
}

void activity_run(struct world *world, enum activity activity)
{
    switch (activity) {
    case ACTIVITY_DELIVERY:
        for (unsigned i = 0; i < BURST; i++)
            world_deliver(world, world_pick_folder(world), mail_words(world));
        break;
    case ACTIVITY_EXPUNGE:
        for (unsigned i = 0; i < BURST; i++)
            expunge_some(world, world_pick_folder(world), 1);
        break;
    case ACTIVITY_MERGE:
        injection_drain_queue(world);
        break;
    case ACTIVITY_COMPACTION:
        world_ask(world, "OPTIMIZE\t" TEST_USER);
        break;
    default:
        rescan(world);
        break;
    }
}

void activity_check_searches(struct world *world)
{
    for (guint i = 0; i < world->folders->len; i++) {
        struct folder *folder = world->folders->pdata[i];
        world_check_search(world, folder, folder->checkpoint);
    }
}
