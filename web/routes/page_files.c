/* Serves the HTML, CSS and JavaScript of web/page/, which are compiled into the program. */
#include "formats/io/text.h"
#include "web/http/router.h"

static const char *type_of(const char *name)
{
    static const mr_pair types[] = {{".html", "text/html; charset=utf-8"},
                                    {".css", "text/css; charset=utf-8"},
                                    {".js", "text/javascript; charset=utf-8"},
                                    {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < MR_COUNT(types); i++) {
        if (strcmp(name + strcspn(name, "."), types[i].name) == 0)
            return types[i].value;
    }
    return "text/plain; charset=utf-8";
}

mr_route_result mr_serve_page(mr_request *request, mr_error *err)
{
    const char *name = *request->tail ? request->tail : "index.html";
    for (const mr_pair *file = mr_page_files; file->name; file++) {
        if (strcmp(file->name, name) == 0) {
            request->type = type_of(name);
            mr_put(&request->reply, file->value);
            return MR_REPLIED;
        }
    }
    return mr_fail(err, MR_ENOENT, "there is no '/%s' here: /openapi.yaml lists the routes",
                   mr_excerpt(name).text);
}
