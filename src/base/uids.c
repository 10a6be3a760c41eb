#include "base/uids.h"

#include "base/random.h"

void ms_uids_clear(struct ms_uids *uids)
{
    g_free(uids->ranges);
    *uids = (struct ms_uids){};
}

static void replace(struct ms_uids *uids, struct ms_uids with)
{
    g_free(uids->ranges);
    *uids = with;
}

/* `first` is not below the start of the set's last range. */
static void append(struct ms_uids *uids, uint32_t first, uint32_t last)
{
    if (uids->count > 0 && first <= (uint64_t)ms_uids_last(uids) + 1) {
        uids->ranges[uids->count - 1].last = MAX(ms_uids_last(uids), last);
        return;
    }
    if (uids->count == uids->capacity) {
        uids->capacity = MAX(4, uids->capacity * 2);
        uids->ranges = g_renew(struct ms_uid_range, uids->ranges, uids->capacity);
    }
    uids->ranges[uids->count++] = (struct ms_uid_range){first, last};
}

void ms_uids_add_range(struct ms_uids *uids, uint32_t first, uint32_t last)
{
    if (first > last)
        return;
    if (uids->count == 0 || first >= uids->ranges[uids->count - 1].first) {
        append(uids, first, last);
        return;
    }
    struct ms_uid_range range = {first, last};
    ms_uids_unite(uids, &(struct ms_uids){.ranges = &range, .count = 1});
}

void ms_uids_add(struct ms_uids *uids, uint32_t uid)
{
    ms_uids_add_range(uids, uid, uid);
}

void ms_uids_unite(struct ms_uids *uids, const struct ms_uids *other)
{
    struct ms_uids out = {};
    for (size_t i = 0, j = 0; i < uids->count || j < other->count;) {
        bool ours = j == other->count ||
                    (i < uids->count && uids->ranges[i].first < other->ranges[j].first);
        struct ms_uid_range range = ours ? uids->ranges[i++] : other->ranges[j++];
        append(&out, range.first, range.last);
    }
    replace(uids, out);
}

void ms_uids_intersect(struct ms_uids *uids, const struct ms_uids *other)
{
    struct ms_uids out = {};
    for (size_t i = 0, j = 0; i < uids->count && j < other->count;) {
        struct ms_uid_range ours = uids->ranges[i];
        struct ms_uid_range theirs = other->ranges[j];
        ms_uids_add_range(&out, MAX(ours.first, theirs.first), MIN(ours.last, theirs.last));
        if (ours.last < theirs.last)
            i++;
        else
            j++;
    }
    replace(uids, out);
}

void ms_uids_subtract(struct ms_uids *uids, const struct ms_uids *other)
{
    if (uids->count == 0 || other->count == 0)
        return;
    MS_AUTO_UIDS struct ms_uids gaps = {};
    uint32_t previous = 0;
    for (size_t i = 0; i < other->count; i++) {
        if (other->ranges[i].first > 0)
            ms_uids_add_range(&gaps, previous + 1, other->ranges[i].first - 1);
        previous = other->ranges[i].last;
    }
    if (previous < UINT32_MAX)
        ms_uids_add_range(&gaps, previous + 1, UINT32_MAX);
    ms_uids_intersect(uids, &gaps);
}

void ms_uids_keep_range(struct ms_uids *uids, uint32_t first, uint32_t last)
{
    struct ms_uid_range range = {first, last};
    ms_uids_intersect(uids, &(struct ms_uids){.ranges = &range, .count = 1});
}

struct ms_uids ms_uids_copy(const struct ms_uids *uids)
{
    return (struct ms_uids){
        .ranges = g_memdup2(uids->ranges, uids->count * sizeof *uids->ranges),
        .count = uids->count,
        .capacity = uids->count,
    };
}

bool ms_uids_contains(const struct ms_uids *uids, uint32_t uid)
{
    return uid != 0 && ms_uids_next(uids, uid - 1) == uid;
}

uint32_t ms_uids_size(const struct ms_uids *uids)
{
    uint32_t size = 0;
    for (size_t i = 0; i < uids->count; i++)
        size += uids->ranges[i].last - uids->ranges[i].first + 1;
    return size;
}

/* The index of the first range that ends above `after`. */
static size_t find_range(const struct ms_uids *uids, uint32_t after)
{
    size_t low = 0;
    for (size_t high = uids->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (uids->ranges[middle].last <= after)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t ms_uids_next(const struct ms_uids *uids, uint32_t after)
{
    size_t i = find_range(uids, after);
    return i < uids->count ? MAX(uids->ranges[i].first, after + 1) : 0;
}

uint32_t ms_uids_next_around(const struct ms_uids *uids, uint32_t after)
{
    return ms_uids_next(uids, after < ms_uids_last(uids) ? after : 0);
}

uint32_t ms_uids_any(const struct ms_uids *uids)
{
    if (uids->count == 0)
        return 0;
    struct ms_uid_range range = uids->ranges[ms_random_u64() % uids->count];
    return range.first + (uint32_t)(ms_random_u64() % (range.last - range.first + 1));
}

uint32_t ms_uids_run_end(const struct ms_uids *uids, uint32_t after)
{
    size_t i = find_range(uids, after);
    return i < uids->count && uids->ranges[i].first <= after + 1 ? uids->ranges[i].last : after;
}

uint32_t ms_uids_last(const struct ms_uids *uids)
{
    return uids->count > 0 ? uids->ranges[uids->count - 1].last : 0;
}

void ms_uids_format(const struct ms_uids *uids, GString *out)
{
    size_t start = out->len;
    g_string_set_size(out, start + uids->count * MS_UID_RANGE_TEXT_MAX);
    g_string_truncate(out,
                      start + ms_uid_ranges_format(uids->ranges, uids->count, out->str + start));
}

bool ms_uids_parse(struct ms_uids *uids, const char *text)
{
    for (struct ms_uid_range range = {}; *text != '\0';) {
        if (!ms_uid_range_parse(&text, range.last, &range))
            return false;
        ms_uids_add_range(uids, range.first, range.last);
    }
    return true;
}

void ms_uids_encode(const struct ms_uids *uids, GString *out)
{
    ms_put_varint(out, uids->count);
    uint32_t previous = 0;
    for (size_t i = 0; i < uids->count; i++) {
        ms_put_varint(out, uids->ranges[i].first - previous);
        ms_put_varint(out, uids->ranges[i].last - uids->ranges[i].first);
        previous = uids->ranges[i].last;
    }
}

void ms_uids_decode(struct ms_uids *uids, struct ms_reader *reader)
{
    uint64_t previous = 0;
    for (uint64_t count = ms_read_varint(reader); count > 0 && !reader->failed; count--) {
        uint64_t first = previous + ms_read_varint(reader);
        uint64_t last = first + ms_read_varint(reader);
        if (first <= previous || last < first || last > UINT32_MAX)
            reader->failed = true;
        else
            ms_uids_add_range(uids, (uint32_t)first, (uint32_t)last);
        previous = last;
    }
}
