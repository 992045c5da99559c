#include "state.h"
#include "yaolayout/checkpoints.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static void require(bool holds)
{
    if (!holds)
        yl_abort("cannot keep the model's input for the adjoint in a temporary file: %s; TMPDIR "
                 "chooses the folder",
                 strerror(errno));
}

static FILE *open_log(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/yaolayout-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    require(descriptor >= 0 && unlink(path) == 0);
    FILE *file = fdopen(descriptor, "w+");
    require(file);
    return file;
}

void yl_log_from_host(YlEngine *engine, YlHostLog *log, void *data, size_t bytes)
{
    if (yl_is_host(engine)) {
        log->file = log->file ? log->file : open_log();
        require(fwrite(data, 1, bytes, log->file) == bytes);
    }
    log->position += (long)bytes;
    yl_from_host(engine, data, bytes);
}

void yl_recall_from_host(YlEngine *engine, YlHostLog *log, void *data, size_t bytes)
{
    if (yl_is_host(engine))
        require(fseek(log->file, log->position, SEEK_SET) == 0 &&
                fread(data, 1, bytes, log->file) == bytes);
    log->position += (long)bytes;
    yl_from_host(engine, data, bytes);
}

void yl_host_log_free(YlHostLog *log)
{
    if (log->file)
        fclose(log->file);
}
