/* Dovecot's headers, which must come first and in this order, and the version that they are of. */
#pragma once

/* 2.3 has a typedef for bool, which is a keyword in C23. */
typedef bool ms_dovecot_bool;
#define bool ms_dovecot_bool
#include <lib.h>
#undef bool

#include <array.h>
#include <fts-api-private.h>
#include <fts-storage.h>
#include <mail-namespace.h>
#include <mail-search.h>
#include <mail-storage-private.h>
#include <mailseek.h>

/* DOVECOT_PREREQ itself differs between the versions. */
#define MS_DOVECOT_2_4 (DOVECOT_VERSION_MAJOR * 100 + DOVECOT_VERSION_MINOR >= 204)

/* For the symbols that Dovecot looks up in a module. */
#define MS_EXPORT [[gnu::visibility("default")]]

/* Runs destructor(&variable) when the variable leaves its scope. */
#define MS_AUTO(destructor) [[gnu::cleanup(destructor)]]
#define MS_AUTO_RESULT MS_AUTO(mailseek_result_free)

/* Frees what the statement takes from Dovecot's data stack, for loops of any length. */
#define MS_WITH_DATA_STACK(statement) \
    T_BEGIN                           \
    {                                 \
        statement;                    \
    }                                 \
    T_END
