#include "client/result.h"

#include <stdlib.h>

struct ms_block {
    struct ms_block *next;
    max_align_t data[];
};

void *ms_result_allocate(struct mailseek_result *result, size_t count, size_t size)
{
    if (count > SIZE_MAX / 2 / size)
        return nullptr;
    struct ms_block *block = calloc(1, sizeof *block + count * size);
    if (block == nullptr)
        return nullptr;
    block->next = result->blocks;
    result->blocks = block;
    return block->data;
}

void mailseek_result_free(struct mailseek_result **result)
{
    if (*result == nullptr)
        return;
    for (struct ms_block *block = (*result)->blocks, *next; block != nullptr; block = next) {
        next = block->next;
        free(block);
    }
    free((*result)->line);
    free(*result);
    *result = nullptr;
}

const struct mailseek_summary *mailseek_result_summary(const struct mailseek_result *result)
{
    return &result->summary;
}

const struct mailseek_folder *mailseek_result_folder(const struct mailseek_result *result,
                                                     size_t index)
{
    return index < result->summary.folder_count ? &result->folders[index] : nullptr;
}

const struct mailseek_hit *mailseek_result_hit(const struct mailseek_result *result, size_t index)
{
    return index < result->summary.hit_count ? &result->hits[index] : nullptr;
}

static int compare_to_range(const void *key, const void *element)
{
    uint32_t uid = *(const uint32_t *)key;
    const struct mailseek_range *range = element;
    return uid < range->first ? -1 : uid > range->last;
}

bool mailseek_uids_contain(const struct mailseek_uids *uids, uint32_t uid)
{
    return uids->count > 0 && bsearch(&uid, uids->ranges, uids->count, sizeof *uids->ranges,
                                      compare_to_range) != nullptr;
}

uint32_t mailseek_uids_size(const struct mailseek_uids *uids)
{
    uint32_t size = 0;
    for (size_t i = 0; i < uids->count; i++)
        size += uids->ranges[i].last - uids->ranges[i].first + 1;
    return size;
}

/* Writes the part of first..last that lies within low..high, if any, and returns the new end. */
static struct mailseek_range *put_within(struct mailseek_range *end, uint64_t first, uint64_t last,
                                         uint64_t low, uint64_t high)
{
    first = first > low ? first : low;
    last = last < high ? last : high;
    if (first <= last)
        *end++ = (struct mailseek_range){(uint32_t)first, (uint32_t)last};
    return end;
}

static struct mailseek_range *put_members(struct mailseek_range *end, struct mailseek_uids uids,
                                          uint64_t low, uint64_t high)
{
    for (size_t i = 0; i < uids.count; i++)
        end = put_within(end, uids.ranges[i].first, uids.ranges[i].last, low, high);
    return end;
}

static struct mailseek_range *put_gaps(struct mailseek_range *end, struct mailseek_uids uids,
                                       uint64_t low, uint64_t high)
{
    uint64_t gap = 1;
    for (size_t i = 0; i < uids.count; i++) {
        end = put_within(end, gap, uids.ranges[i].first - 1, low, high);
        gap = (uint64_t)uids.ranges[i].last + 1;
    }
    return put_within(end, gap, high, low, high);
}

bool ms_result_doubt_unindexed(struct mailseek_result *result, uint32_t highest_uid)
{
    struct mailseek_folder *folder = &result->folders[0];
    if (folder->checkpoint >= highest_uid)
        return true;
    /* One maybe can be split in two, and there is one gap more than there are ranges. */
    size_t room = folder->maybe.count + folder->definite.count + 2;
    struct mailseek_range *ranges = ms_result_allocate(result, room, sizeof *ranges);
    if (ranges == nullptr)
        return false;
    struct mailseek_range *end = put_members(ranges, folder->maybe, 1, folder->checkpoint);
    end = put_gaps(end, folder->definite, (uint64_t)folder->checkpoint + 1, highest_uid);
    end = put_members(end, folder->maybe, (uint64_t)highest_uid + 1, UINT32_MAX);
    folder->maybe = (struct mailseek_uids){ranges, (size_t)(end - ranges)};
    result->summary.unsettled = mailseek_uids_size(&folder->maybe);
    return true;
}
