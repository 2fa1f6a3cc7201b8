#include "serve/feed/token.h"

#include "formats/io/input.h"
#include "formats/io/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SCHEME "Bearer "

static bool is_one_word(const char *text)
{
    while (*text > ' ' && *text <= '~')
        text++;
    return !*text;
}

int mr_token_read(const char *path, mr_token_text *text, mr_error *err)
{
    char *content = mr_read_file(path, MR_TOKEN_MAX, NULL, err);
    if (!content)
        return -1;
    const char *word = mr_trim(content);
    bool is_valid = *word && is_one_word(word);
    *text = (mr_token_text){{0}};
    memcpy(text->bytes, word, strlen(word));
    free(content);
    if (is_valid)
        return 0;
    return mr_fail(err, MR_EINVAL,
                   "%s: expected one word of printable ASCII: make it with `openssl rand -hex 32`",
                   path);
}

void mr_token_set(mr_token *token, const mr_token_text *text)
{
    pthread_mutex_lock(&token->lock);
    token->text = *text;
    pthread_mutex_unlock(&token->lock);
}

bool mr_token_matches(mr_token *token, const char *header)
{
    if (!header || strncasecmp(header, SCHEME, strlen(SCHEME)) != 0)
        return false;
    const char *word = header + strlen(SCHEME);
    word += strspn(word, " ");
    mr_token_text shown = {{0}};
    memcpy(shown.bytes, word, strnlen(word, sizeof shown.bytes));
    volatile unsigned char difference = 0;
    pthread_mutex_lock(&token->lock);
    for (size_t i = 0; i < sizeof shown.bytes; i++)
        difference |= (unsigned char)(shown.bytes[i] ^ token->text.bytes[i]);
    pthread_mutex_unlock(&token->lock);
    return difference == 0;
}
