/* GET /api/v1/policies: the site factors, with their policies and parameters. */
#include "web/http/access.h"
#include "web/http/router.h"

/* A parameter that is a string, a table or a file may hold the names of users. */
static const char *shown_value(const mr_request *request, const mr_policy_param *param,
                               const char *text)
{
    bool is_plain = strcmp(param->type, "number") == 0 || strcmp(param->type, "duration") == 0 ||
                    strcmp(param->type, "time") == 0 || strcmp(param->type, "boolean") == 0;
    return is_plain ? text : mr_shown(request, text);
}

/* Visitors do not see the server's directories, which may be named after people. */
static const char *shown_label(const mr_request *request, const char *label)
{
    const char *slash = label && mr_is_anonymized(request) ? strrchr(label, '/') : NULL;
    return slash ? slash + 1 : label;
}

static void write_params(mr_json_writer *json, const mr_request *request,
                         const mr_policy_info *policy)
{
    mr_json_begin_array(json, "params");
    for (size_t i = 0; i < policy->param_count; i++) {
        const mr_policy_param *param = &policy->params[i];
        mr_json_begin_object(json, NULL);
        mr_json_string(json, "name", param->name);
        mr_json_string(json, "type", param->type);
        mr_json_string(json, "help", param->help);
        mr_json_string(json, "value", shown_value(request, param, param->value_text));
        mr_json_string(json, "default", shown_value(request, param, param->default_text));
        mr_json_boolean(json, "given", param->given);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
}

static void write_policy(mr_json_writer *json, const mr_request *request, size_t index)
{
    const mr_web_snapshot *snapshot = request->snapshot;
    const mr_factor_status *factor = &snapshot->factors[index];
    const mr_scale *scale = &snapshot->queue.factors.items[index]->scale;
    const mr_policy_info *policy = &snapshot->policies[index];
    bool is_lua = policy->label != NULL, has_reason = is_lua && *policy->reason;
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "name", factor->name);
    mr_json_string(json, "policy", shown_label(request, policy->label));
    mr_json_string(json, "origin", policy->origin);
    mr_json_string(json, "description", mr_or_empty(policy->description));
    mr_json_string(json, "hash", is_lua ? policy->hash : NULL);
    mr_json_number(json, "weight", scale->weight);
    mr_json_number(json, "min", scale->min);
    mr_json_number(json, "max", scale->max);
    mr_json_boolean(json, "shadow", factor->shadow);
    mr_json_string(json, "mode", mr_mode_name(factor->native));
    mr_json_string(json, "reason", has_reason ? mr_shown(request, policy->reason) : NULL);
    mr_json_integer(json, "line", policy->line);
    mr_json_number(json, "cpu_seconds", factor->cpu_seconds);
    mr_json_integer(json, "errors", (int64_t)factor->errors);
    mr_json_string(json, "error", factor->errors ? mr_shown(request, factor->error) : NULL);
    write_params(json, request, policy);
    mr_json_string(json, "source", mr_is_anonymized(request) ? NULL : policy->source);
    mr_json_end_object(json);
}

mr_route_result mr_serve_policies(mr_request *request, mr_error *err)
{
    (void)err;
    mr_json_writer json = mr_reply_object(request);
    mr_json_begin_array(&json, "policies");
    for (size_t i = 0; i < request->snapshot->pass.factor_count; i++)
        write_policy(&json, request, i);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return MR_REPLIED;
}
