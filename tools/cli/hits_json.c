/* Hits for a program. */
#include <glib.h>
#include <string.h>
#include <time.h>

#include "hits.h"
#include "json_line.h"

static json_t *place_json(const struct mailseek_place *place)
{
    return json_pack("{ss sI}", "folder", place->folder->mailbox.name, "uid",
                     (json_int_t)place->uid);
}

static json_t *places_json(const struct mailseek_hit *hit)
{
    json_t *places = json_array();
    for (size_t i = 0; i < hit->place_count; i++)
        json_array_append_new(places, place_json(&hit->places[i]));
    return places;
}

static json_t *highlights_json(const struct mailseek_hit *hit)
{
    json_t *highlights = json_array();
    for (size_t i = 0; i < hit->highlight_count; i++)
        json_array_append_new(highlights, json_pack("[II]", (json_int_t)hit->highlights[i].start,
                                                    (json_int_t)hit->highlights[i].end));
    return highlights;
}

static json_t *shares_json(const char *shares)
{
    json_t *object = json_object();
    g_auto(GStrv) lines = g_strsplit(shares, "\n", -1);
    for (char **line = lines; *line != nullptr; line++) {
        char *equals = strrchr(*line, '=');
        if (equals != nullptr)
            json_object_setn_new(object, *line, (size_t)(equals - *line),
                                 json_real(g_ascii_strtod(equals + 1, nullptr)));
    }
    return object;
}

static json_t *date_json(time_t date)
{
    struct tm utc;
    char text[sizeof "2000-01-01T00:00:00Z"];
    if (gmtime_r(&date, &utc) == nullptr || strftime(text, sizeof text, "%FT%TZ", &utc) == 0)
        return json_null();
    return json_string(text);
}

void hits_print_json(const struct mailseek_result *result)
{
    const struct mailseek_hit *hit;
    for (size_t i = 0; (hit = mailseek_result_hit(result, i)) != nullptr; i++) {
        json_t *object = place_json(&hit->places[0]);
        json_object_set_new(object, "places", places_json(hit));
        json_object_set_new(object, "date", date_json(hit->date));
        json_object_set_new(object, "from", json_string(hit->from));
        json_object_set_new(object, "subject", json_string(hit->subject));
        json_object_set_new(object, "size", json_integer(hit->size));
        json_object_set_new(object, "score", json_integer(hit->relevancy));
        if (hit->shares != nullptr)
            json_object_set_new(object, "shares", shares_json(hit->shares));
        if (hit->snippet != nullptr) {
            json_object_set_new(object, "snippet", json_string(hit->snippet));
            json_object_set_new(object, "highlights", highlights_json(hit));
        }
        json_line_print(object);
    }
}
