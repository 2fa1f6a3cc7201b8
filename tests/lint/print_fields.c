/* Prints the tables of job fields as JSON, for generate.py. */
#include "engine/site_factors/needs.h"
#include "formats/io/json_writer.h"
#include "formats/job_file/columns.h"

#include <stdio.h>

static void write_field(mr_json_writer *json, const mr_field *field)
{
    static const char *const types[] = {"integer", "float", "string"};
    static const char *const units[] = {"", "time", "duration", "memory", "state"};
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "name", field->name);
    mr_json_string(json, "type", types[field->type]);
    mr_json_string(json, "unit", units[field->unit]);
    mr_json_string(json, "help", field->help);
    mr_json_string(json, "need", mr_or_empty(mr_need_names[mr_need_of_field(field)]));
    mr_json_boolean(json, "in_files", field->flags & MR_IN_FILES);
    mr_json_boolean(json, "in_policies", field->flags & MR_IN_POLICIES);
    mr_json_boolean(json, "in_ranking", field->flags & MR_IN_RANKING);
    mr_json_boolean(json, "private", field->flags & MR_PRIVATE);
    mr_json_boolean(json, "owner_sets", field->flags & MR_OWNER_SETS);
    mr_json_boolean(json, "may_unset", field->flags & MR_MAY_UNSET);
    mr_json_boolean(json, "may_endless", field->flags & MR_MAY_ENDLESS);
    mr_json_begin_array(json, "aliases");
    for (const mr_job_alias *alias = mr_job_aliases; alias->field; alias++) {
        if (strcmp(alias->field, field->name) == 0)
            mr_json_string(json, NULL, alias->name);
    }
    mr_json_end_array(json);
    mr_json_end_object(json);
}

static void write_fields(mr_json_writer *json, const char *key, const mr_field *fields)
{
    mr_json_begin_array(json, key);
    for (const mr_field *field = fields; field->name; field++)
        write_field(json, field);
    mr_json_end_array(json);
}

int main(void)
{
    mr_buffer out = {0};
    mr_json_writer json = {.out = &out};
    mr_json_begin_object(&json, NULL);
    write_fields(&json, "job", mr_fields);
    write_fields(&json, "peers", mr_peer_fields);
    mr_json_end_object(&json);
    bool failed = out.failure || fputs(mr_buffer_text(&out), stdout) < 0;
    mr_buffer_clear(&out);
    return failed;
}
