#include "proto/placement.h"

/* 64-bit FNV-1a. Letter case is left out, as a userdb may take both spellings for one user. */
static uint64_t hash_name(const char *user)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char *c = (const unsigned char *)user; *c != '\0'; c++)
        hash = (hash ^ (*c >= 'A' && *c <= 'Z' ? *c + ('a' - 'A') : *c)) * 0x100000001b3;
    return hash;
}

/* Lamping and Veach's jump hash, in integers so that every platform agrees. */
uint32_t ms_user_replica(const char *user, uint32_t count)
{
    uint64_t key = hash_name(user);
    uint64_t owner = 0;
    for (uint64_t next = 0; next < count;) {
        owner = next;
        key = key * 2862933555777941757 + 1;
        next = ((owner + 1) << 31) / ((key >> 33) + 1);
    }
    return (uint32_t)owner;
}
