/* The main part: every contender on the same mail and the same searches. */
#include "headline.h"
#include "parts.h"
#include "report.h"

enum ms_status compare_run(const struct request *request, struct ms_error *err)
{
    MS_AUTO(corpus_free) struct corpus *corpus = NULL;
    MS_TRY(request->mail != NULL ? corpus_import(request->mail, request->work, &corpus, err)
                                 : corpus_generate(&request->recipe, request->work, &corpus, err));
    g_autoptr(GPtrArray) searches = NULL;
    MS_TRY(workload_make(corpus, &request->plan, &searches, err));

    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
    for (guint i = 0; i < request->entries->len; i++) {
        struct outcome outcome = {.entry = *(struct entry *)request->entries->pdata[i]};
        outcome.entry.corpus = corpus;
        if (measure(&outcome, searches, err) != MS_OK)
            return ms_error_prefix(err, "%s", outcome.entry.name);
        g_array_append_val(outcomes, outcome);
    }
    report_setting(corpus, &request->plan);
    MS_TRY(headline_print(outcomes, request->chart, err));
    report_print(outcomes);
    return report_verdict(outcomes, err);
}
