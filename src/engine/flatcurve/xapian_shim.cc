/* The only C++ in mailseek. Xapian's messages can quote terms, which are mail text, so an error
 * says only what kind of exception it was. */
#include "engine/flatcurve/xapian_shim.h"

#include <cerrno>
#include <filesystem>
#include <memory>
#include <sstream>
#include <xapian.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

struct ms_xapian {
    std::string path;
    Xapian::WritableDatabase writer; /* empty in MS_XAPIAN_READ */
    Xapian::Database reader;
    uint64_t revision = 0;
};

namespace
{

const Xapian::valueno summary_slot = 0;

/* Null if no system call failed. When a commit fails and so does its rollback, Xapian throws a new
 * error without the cause, which is then left only in errno. */
const char *system_cause(const Xapian::Error &error)
{
    const int number = errno;
    if (error.get_error_string() != nullptr)
        return error.get_error_string();
    for (const int passing : {ENOSPC, EDQUOT, EFBIG, EROFS, EIO, EMFILE, ENFILE, ENOMEM, EACCES}) {
        if (number == passing)
            return g_strerror(number);
    }
    return nullptr;
}

ms_status report(ms_error *err, ms_status status, const char *path, const Xapian::Error &error)
{
    const char *cause = system_cause(error);
    return ms_fail(err, status, "shard %s: Xapian %s%s%s", path, error.get_type(),
                   cause != nullptr ? ": " : "", cause != nullptr ? cause : "");
}

/* Xapian has no one class for damage: a short file, say, is a plain DatabaseError. What sets a
 * passing fault apart is that a system call failed, and not for want of a file. */
bool is_system_fault(const Xapian::Error &error)
{
    const char *cause = system_cause(error);
    return cause != nullptr && strcmp(cause, g_strerror(ENOENT)) != 0;
}

template <typename Action>
ms_status guarded(const char *path, ms_error *err, Action action) noexcept
{
    try {
        errno = 0;
        action();
        return MS_OK;
    } catch (const Xapian::DatabaseModifiedError &error) {
        return report(err, MS_STALE, path, error);
    } catch (const Xapian::DatabaseLockError &error) {
        return report(err, MS_FAILED, path, error);
    } catch (const Xapian::Error &error) {
        return report(err, is_system_fault(error) ? MS_FAILED : MS_CORRUPT, path, error);
    } catch (const std::bad_alloc &) {
        return ms_fail(err, MS_FAILED, "shard %s: out of memory", path);
    } catch (...) {
        return ms_fail(err, MS_CORRUPT, "shard %s: unexpected exception in Xapian", path);
    }
}

int write_flags(ms_xapian_mode mode)
{
    const int always = Xapian::DB_BACKEND_GLASS | Xapian::DB_NO_TERMLIST;
    if (mode == MS_XAPIAN_UPDATE)
        return always | Xapian::DB_OPEN;
    return always | Xapian::DB_CREATE_OR_OPEN | Xapian::DB_DANGEROUS | Xapian::DB_NO_SYNC;
}

void empty_files(const char *dir)
{
    std::error_code ignored;
    for (const auto &file : std::filesystem::directory_iterator(dir, ignored))
        std::filesystem::resize_file(file, 0, ignored);
}

} // namespace

ms_status ms_xapian_open(const char *path, ms_xapian_mode mode, ms_xapian **db_r, ms_error *err)
{
    *db_r = nullptr;
    return guarded(path, err, [&] {
        auto db = std::make_unique<ms_xapian>();
        db->path = path;
        if (mode == MS_XAPIAN_READ) {
            db->reader = Xapian::Database(path, Xapian::DB_BACKEND_GLASS);
        } else {
            db->writer = Xapian::WritableDatabase(path, write_flags(mode));
            db->reader = db->writer;
        }
        db->revision = db->reader.get_revision();
        *db_r = db.release();
    });
}

void ms_xapian_close(ms_xapian **db)
{
    delete *db; /* Xapian's destructors swallow their own exceptions */
    *db = nullptr;
}

uint64_t ms_xapian_revision(const ms_xapian *db)
{
    return db->revision;
}

ms_status ms_xapian_add(ms_xapian *db, uint32_t docid, const ms_xapian_document *document,
                        ms_error *err)
{
    return guarded(db->path.c_str(), err, [&] {
        Xapian::Document added;
        std::string text;
        for (size_t i = 0; i < document->count; i++) {
            const ms_xapian_term &term = document->terms[i];
            added.add_term(text.assign(term.text, term.len), term.wdf);
        }
        added.add_value(summary_slot, text.assign(document->summary, document->summary_len));
        db->writer.replace_document(docid, added);
    });
}

ms_status ms_xapian_commit(ms_xapian *db, ms_error *err)
{
    return guarded(db->path.c_str(), err, [&] {
        db->writer.commit();
        db->revision = db->writer.get_revision();
    });
}

ms_status ms_xapian_has_term(ms_xapian *db, const char *term, size_t len, bool *has_r,
                             ms_error *err)
{
    return guarded(db->path.c_str(), err,
                   [&] { *has_r = db->reader.term_exists(std::string(term, len)); });
}

ms_status ms_xapian_each_posting(ms_xapian *db, const char *term, size_t len, uint32_t first,
                                 ms_xapian_posting_fn *visit, void *context, ms_error *err)
{
    bool exists = false;
    MS_TRY(guarded(db->path.c_str(), err, [&] {
        const Xapian::PostingIterator end;
        Xapian::PostingIterator posting = db->reader.postlist_begin(std::string(term, len));
        exists = len == 0 || posting != end;
        for (uint32_t next = first; next != 0 && posting != end;) {
            posting.skip_to(next);
            if (posting != end)
                next = visit(context, *posting, posting.get_wdf());
        }
    }));
    return exists ? MS_OK : ms_fail(err, MS_NOT_FOUND, "shard %s lacks a term", db->path.c_str());
}

ms_status ms_xapian_each_summary(ms_xapian *db, uint32_t first, ms_xapian_summary_fn *visit,
                                 void *context, ms_error *err)
{
    return guarded(db->path.c_str(), err, [&] {
        const Xapian::ValueIterator end;
        Xapian::ValueIterator value = db->reader.valuestream_begin(summary_slot);
        for (uint32_t next = first; next != 0 && value != end;) {
            value.skip_to(next);
            if (value == end)
                break;
            const std::string summary = *value;
            next = visit(context, value.get_docid(), summary.data(), summary.size());
        }
    });
}

ms_status ms_xapian_each_term(ms_xapian *db, uint32_t first, uint32_t last,
                              ms_xapian_term_fn *visit, void *context, ms_error *err)
{
    return guarded(db->path.c_str(), err, [&] {
        const Xapian::PostingIterator end;
        for (auto entry = db->reader.allterms_begin(); entry != Xapian::TermIterator(); ++entry) {
            const std::string text = *entry;
            Xapian::PostingIterator posting = db->reader.postlist_begin(text);
            if (posting == end)
                throw Xapian::DatabaseCorruptError("a term is out of order");
            for (posting.skip_to(first); posting != end && *posting <= last; ++posting) {
                const ms_xapian_term term = {text.data(), text.size(), posting.get_wdf()};
                visit(context, *posting, &term);
            }
        }
    });
}

/* When Xapian 1.4 fails in this, it leaks the table that it was writing, open file and all. Only
 * emptying that file gives its space back to a full disk. */
ms_status ms_xapian_compact(const char *const *sources, size_t count, const char *path,
                            ms_error *err)
{
#ifdef __SANITIZE_ADDRESS__
    const __lsan::ScopedDisabler known_leak;
#endif
    const ms_status status = guarded(path, err, [&] {
        Xapian::Database all;
        for (size_t i = 0; i < count; i++)
            all.add_database(Xapian::Database(sources[i], Xapian::DB_BACKEND_GLASS));
        all.compact(path, Xapian::DBCOMPACT_NO_RENUMBER | Xapian::Compactor::FULL);
    });
    if (status != MS_OK) {
        ms_error ignored;
        (void)guarded(path, &ignored, [&] { empty_files(path); });
    }
    return status;
}

#ifdef __SANITIZE_ADDRESS__
/* Xapian 1.4's check deletes an object with a smaller size than it allocated. glibc ignores the
 * size, but ASan stops on it and cannot suppress that for one library. */
extern "C" __attribute__((visibility("default"))) const char *__asan_default_options()
{
    return "new_delete_type_mismatch=0";
}
#endif

ms_status ms_xapian_check(const char *path, ms_error *err)
{
    size_t faults = 0;
    MS_TRY(guarded(path, err, [&] {
        std::ostringstream findings; /* without a stream, Xapian skips the B-tree checks */
        faults = Xapian::Database::check(path, 0, &findings);
    }));
    if (faults > 0)
        return ms_fail(err, MS_CORRUPT, "shard %s: Xapian's check found %zu faults", path, faults);
    return MS_OK;
}
