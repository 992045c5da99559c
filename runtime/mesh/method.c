#include "mesh/method.h"

#include <string.h>

bool yl_parse_method(const char *text, YlMethod *method, char *fault)
{
    static const char suffix[] = "+anneal";
    static const char *const names[] = {"metis", "rcb", "file"};
    size_t length = strlen(text), tail = strlen(suffix);
    *method = (YlMethod){.anneals = length > tail && strcmp(text + length - tail, suffix) == 0};
    length -= method->anneals ? tail : 0;
    for (YlCutter cutter = YL_BY_METIS; cutter <= YL_BY_FILE && length < YL_NAMES_BYTES; cutter++) {
        size_t head = strlen(names[cutter]);
        bool has_argument = cutter != YL_BY_METIS && length > head + 1 && text[head] == ':';
        if (strncmp(text, names[cutter], head) != 0 ||
            !(has_argument || (length == head && cutter != YL_BY_FILE)))
            continue;
        method->cutter = cutter;
        if (has_argument)
            memcpy(method->argument, text + head + 1, length - head - 1);
        return true;
    }
    return FAULT("the partition '%.200s' is not metis, rcb, rcb:x,y or file:PATH, with or without "
                 "+anneal",
                 text);
}
